export { formatMps } from "./mps/format.js";
export { type MpsProgram, parseMps } from "./mps/parse.js";
export type {
  BasisStatus,
  Bounds,
  LinearProgram,
  LpBasis,
  LpOptions,
  LpProgress,
  LpResult,
  SparseMatrix,
} from "./problem/types.js";
export { solveLp } from "./solve.js";
