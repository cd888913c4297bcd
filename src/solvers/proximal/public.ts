export { solveConvexRelu } from "./convex-relu.js";
export type { LossName } from "./loss-table.js";
export type {
  Certificate,
  ConvexForm,
  ConvexReluProblem,
  ConvexReluResult,
  ProximalOptions,
  ProximalProgress,
  RegressionProblem,
} from "./types.js";
