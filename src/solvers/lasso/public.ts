export { solveGroupLasso, solveGroupLassoPath } from "./solve.js";
export type {
  GroupLassoPathOptions,
  GroupLassoPathProblem,
  GroupLassoPathProgress,
  GroupLassoPathResult,
  GroupLassoProblem,
  GroupLassoResult,
  GroupLassoStart,
} from "./types.js";
