export type { ConvexReluReport } from "./fit.js";
export { ConvexReluNet } from "./net.js";
export type { ConvexReluOptions, NetworkForm } from "./options.js";
export type { ReluNetwork } from "./units.js";
