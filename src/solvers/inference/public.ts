export type { Activation, Layer } from "./network.js";
export type { NetworkProgram } from "./rows.js";
export type { MinimizeProgress, Minimum } from "./search/search.js";
