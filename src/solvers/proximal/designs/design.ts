import type { Task } from "../../../common/task.js";
import type { Tensor } from "../../../tensor/tensor.js";

/** Products with a matrix A that need not be stored. */
export interface Products {
  /** About how many multiply-adds one product takes. */
  readonly productCost: number;
  /** out ← A·weights. */
  multiply(weights: Float64Array, out: Float64Array): Task<void>;
  /** out ← Aᵀ·duals. */
  multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void>;
}

/** The linear map p = Σ A_b·z_b from blocks of weights to predictions. */
export interface Design extends Products {
  /** The number of predictions: one for each output of each row of the data. */
  readonly rows: number;
  /** Block b spans the weights from `offsets[b]` up to `offsets[b + 1]`. */
  readonly offsets: Int32Array;
  /** So many blocks at the end are the negatives of as many at the start. */
  readonly mirrored: number;
  /** Σᵢ sharesᵢ·Aᵢⱼ² for each column j. */
  meanSquares(shares: Float64Array): Task<Float64Array>;
  /**
   * out ← basis·A_bᵀ·diag(rowScales), on as many rows from `firstRow` on as `out` has columns. No basis stands for the
   * identity.
   */
  writeColumns(block: number, basis: Tensor | undefined, firstRow: number, rowScales: Float64Array, out: Tensor): void;
}
