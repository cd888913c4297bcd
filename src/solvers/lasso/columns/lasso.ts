import type { LossName } from "../../proximal/loss-table.js";
import type { Columns } from "./columns.js";

/** How the columns, in the solver's order, fall into blocks. Each unpenalised column is a block, and those come first. */
export interface Blocks {
  /** Block b has the columns from `offsets[b]` up to `offsets[b + 1]`. */
  offsets: Int32Array;
  /** The penalty is β·Σ factors_b·‖w_b‖. */
  factors: Float64Array;
  /** The number of unpenalised columns. */
  free: number;
}

/** A group lasso in the solver's own order and units, for any β. */
export interface Lasso {
  columns: Columns;
  blocks: Blocks;
  loss: LossName;
  targets: Float64Array;
  /** The rows' weights, which sum to 1. */
  shares: Float64Array;
  /** Each column's root mean square, under the shares. */
  sizes: Float64Array;
  /** If the rows only stand for the caller's: how far a product of two columns may be out, relative to their sizes. */
  gramRounding: number;
}
