import type { SolverOptions, StopReason } from "../../../common/limits.js";
import type { Matrix, Vector } from "../../../tensor/arguments.js";

/** A sparse matrix, compressed by column ("csc") or by row ("csr"). */
export interface SparseMatrix {
  /** Whether the entries are listed column by column or row by row. */
  format: "csc" | "csr";
  /** `[rows, columns]`. */
  shape: readonly number[];
  /** Column (or row) `j` holds the entries `starts[j]` up to, but not including, `starts[j + 1]`. */
  starts: Vector;
  /** Each entry's row (or column), in any order but without repeats. */
  indices: Vector;
  /** Each entry's value. */
  values: Vector;
}

/** One bound an entry; `null` is no bound, nor is a lower bound of −1e20 or less, or an upper bound of 1e20 or more. */
export type Bounds = Vector | readonly (number | null)[];

/** Minimise or maximise `c·x + offset` subject to `rowLower ≤ A·x ≤ rowUpper` and `colLower ≤ x ≤ colUpper`. */
export interface LinearProgram {
  /** Default `"min"`. */
  sense?: "min" | "max";
  /** One cost a column. */
  c: Vector;
  /** Default 0. */
  offset?: number;
  /** One row a constraint. Default: no rows. */
  A?: Matrix | SparseMatrix;
  /** Default: no bounds. */
  rowLower?: Bounds;
  /** Default: no bounds. */
  rowUpper?: Bounds;
  /** Default: zeros. */
  colLower?: Bounds;
  /** Default: no bounds. */
  colUpper?: Bounds;
  /** The indices of the columns that must be whole numbers. `solveMip` takes them, and `solveLp` refuses any. */
  integers?: Vector;
  /** The program's name in an MPS file. The solver ignores all names. */
  name?: string;
  /** One name a row. */
  rowNames?: readonly string[];
  /** One name a column. */
  colNames?: readonly string[];
}

/** Where a column or row stands: in the basis, or outside it at a bound, or at zero if it has no bounds. */
export type BasisStatus = "basic" | "lower" | "upper" | "free";

/** The vertex at which a solve ended. It is plain data, so it survives JSON. */
export interface LpBasis {
  /** One status a column. */
  columns: readonly BasisStatus[];
  /** One status a row. */
  rows: readonly BasisStatus[];
}

/** What `onProgress` is told, about ten times a second. */
export interface LpProgress {
  /** Pivots so far. */
  iterations: number;
  /** Milliseconds since the solve began. */
  elapsedMs: number;
}

/** The options of `solveLp`. `tolerance` defaults to 1e-7. */
export interface LpOptions extends SolverOptions<LpProgress> {
  /** Start from the basis of an earlier result. Rows and columns may have been appended since. */
  basis?: LpBasis;
}

/** The answer to a linear program, with its proof. */
export interface LpResult {
  /** The first three have been proved on the caller's own numbers. The others say why the solver stopped. */
  status: "optimal" | "infeasible" | "unbounded" | StopReason;
  /** `c·x + offset`. If infeasible, +Infinity, and if unbounded, −Infinity; the reverse when maximising. */
  objective: number;
  /** The optimum; a feasible point if unbounded; otherwise the last point, which may break rows. */
  x: Float64Array;
  /** `A·x`. */
  rowActivity: Float64Array;
  /** For each row, the rate at which the optimum changes with the bound that it rests on. */
  rowDuals: Float64Array;
  /** `c − Aᵀ·rowDuals`, in either sense. */
  reducedCosts: Float64Array;
  /**
   * If unbounded, a direction from `x` that improves the objective for ever. If infeasible, multipliers `y` for which
   * `yᵀr > yᵀA·x` for all `r` and `x` within their bounds; absent if a lower bound is above its upper bound.
   */
  ray?: Float64Array;
  /** The number of pivots. */
  iterations: number;
  /** For a warm start. */
  basis: LpBasis;
}
