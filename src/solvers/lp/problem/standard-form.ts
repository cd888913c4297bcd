import type { StopReason } from "../../../common/limits.js";
import { AT_LOWER } from "../core/codes.js";
import { floats, integers } from "../core/memory.js";

/** A sparse matrix as lines (columns or rows): line j holds the entries from starts[j] up to starts[j + 1]. */
export interface Compressed {
  starts: Int32Array;
  indices: Int32Array;
  values: Float64Array;
}

/**
 * min cost·x subject to A·x − r = 0 and lower ≤ (x, r) ≤ upper, with A by columns and without zeros or repeats.
 * The variables are the columns x and then the row activities r, which are called logicals.
 */
export interface StandardForm extends Compressed {
  rows: number;
  columns: number;
  cost: Float64Array;
  /** One entry a variable; infinite where there is no bound. */
  lower: Float64Array;
  upper: Float64Array;
}

export type Status = "optimal" | "infeasible" | "unbounded" | StopReason;

/** A basic solution. Each array has one entry a variable. */
export interface Solution {
  status: Status;
  /** x, then r. */
  primal: Float64Array;
  /** The reduced costs cost − Aᵀy, then y. */
  dual: Float64Array;
  /** AT_LOWER, AT_UPPER, BASIC or FREE. */
  basis: Int32Array;
  /** If unbounded, an improving direction of (x, r). If infeasible, the rows' entries are the Farkas multipliers. */
  ray?: Float64Array;
}

/** A solution of zeros, for a solve that ends before its first pivot. Its basis is `start`, or else the rows. */
export function unsolved({ rows, columns }: StandardForm, status: Status, start?: Int32Array): Solution {
  const basis = start ?? integers(columns + rows).fill(AT_LOWER, 0, columns);
  return { status, primal: floats(columns + rows), dual: floats(columns + rows), basis, ray: undefined };
}
