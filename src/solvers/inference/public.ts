export type { Activation } from "./activations.js";
export type { Layer } from "./network.js";
export type { NetworkProgram } from "./rows.js";
export type { MinimizeProgress, Minimum } from "./types.js";
