export { formatMps } from "./mps/format.js";
export { parseMps } from "./mps/parse.js";
export type { MpsOptions, MpsProgram } from "./mps/types.js";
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
