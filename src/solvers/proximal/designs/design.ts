import type { Task } from "../../../common/task.js";
import type { Tensor } from "../../../tensor/tensor.js";

/** The linear map p = Σ A_b·z_b from blocks of weights to predictions. */
export interface Design {
  readonly rows: number;
  /** Block b spans the weights from `offsets[b]` up to `offsets[b + 1]`. */
  readonly offsets: Int32Array;
  /** 2 if the second half of the blocks is the negative of the first, and otherwise 1. */
  readonly signs: 1 | 2;
  /** About how many multiply-adds one product takes. */
  readonly productCost: number;
  /** out ← A·weights. */
  multiply(weights: Float64Array, out: Float64Array): Task<void>;
  /** out ← Aᵀ·duals. */
  multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void>;
  /** Σᵢ sharesᵢ·Aᵢⱼ² for each column j. */
  meanSquares(shares: Float64Array): Task<Float64Array>;
  /**
   * out ← basis·A_bᵀ·diag(rowScales), on as many rows from `firstRow` on as `out` has columns. No basis stands for the
   * identity.
   */
  writeColumns(block: number, basis: Tensor | undefined, firstRow: number, rowScales: Float64Array, out: Tensor): void;
}
