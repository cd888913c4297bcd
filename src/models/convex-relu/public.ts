export { ConvexReluClassifier, type ConvexReluClassifierOptions } from "./classifier.js";
export type { ConvexReluReport } from "./fit.js";
export { ConvexReluNet } from "./net.js";
export type { ConvexReluOptions, NetworkForm } from "./options.js";
export type { ConvexReluTableReport } from "./table.js";
export type { ReluNetwork } from "./units.js";
