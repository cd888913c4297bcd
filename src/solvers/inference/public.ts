export type { Activation, Layer } from "./network/layers.js";
export type { NetworkProgram } from "./network/linear-program.js";
export type { MinimizeProgress, Minimum } from "./search/search.js";
