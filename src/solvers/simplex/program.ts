import type { StopReason } from "../options.js";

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
export interface Program extends Compressed {
  rows: number;
  columns: number;
  cost: Float64Array;
  /** One entry a variable; infinite where there is no bound. */
  lower: Float64Array;
  upper: Float64Array;
}

/** Where a variable stands. One at a bound has the sign of the direction in which it can move. */
export const AT_LOWER = 1;
export const AT_UPPER = -1;
export const BASIC = 0;
/** Outside the basis, at zero, with no bounds. */
export const FREE = 2;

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
  /** If unbounded, an improving direction of (x, r). If infeasible, −Aᵀy and then the Farkas multipliers y. */
  ray?: Float64Array;
}

/** Writes the transpose of the first `lines` lines of `from` into `to`, which gets `width` lines. */
export function transpose(from: Compressed, lines: number, to: Compressed, width: number): void {
  const { starts, indices, values } = from;
  const { starts: toStarts, indices: toIndices, values: toValues } = to;
  const size = starts[lines];
  for (let i = 0; i <= width; i++) toStarts[i] = 0;
  for (let k = 0; k < size; k++) toStarts[indices[k]]++;
  for (let i = 0; i < width; i++) toStarts[i + 1] += toStarts[i];
  // Each line fills from its end, which leaves `toStarts` at the beginnings.
  for (let j = lines - 1, k = size - 1; k >= 0; j--) {
    for (const first = starts[j]; k >= first; k--) {
      const place = --toStarts[indices[k]];
      toIndices[place] = j;
      toValues[place] = values[k];
    }
  }
}
