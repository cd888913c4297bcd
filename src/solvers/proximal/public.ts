export { solveConvexRelu } from "./convex-relu.js";
export { solveGroupLasso } from "./group-lasso.js";
export type { LossName } from "./loss-table.js";
export type {
  Certificate,
  ConvexForm,
  ConvexReluProblem,
  ConvexReluResult,
  GroupLassoProblem,
  GroupLassoResult,
  ProximalOptions,
  ProximalProgress,
  RegressionProblem,
} from "./types.js";
