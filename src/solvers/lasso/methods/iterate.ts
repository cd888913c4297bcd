import { normAt } from "../../linalg/vectors.js";
import type { Loss } from "../../proximal/losses/loss.js";
import type { Lasso } from "../columns/lasso.js";
import type { WorkingSet } from "./working-set.js";

/** Weights that are zero outside the working set, with what follows from them. */
export class Iterate {
  /** By column. */
  readonly weights: Float64Array;
  readonly predictions: Float64Array;
  lossValue = 0;
  /** Σ factor_b·‖w_b‖, which β multiplies. */
  norms = 0;
  /** Σ sizeⱼ·|wⱼ|, the scale of the rounding in the predictions. */
  terms = 0;
  /** The number of blocks that are not zero. */
  support = 0;

  constructor(
    private readonly lasso: Lasso,
    private readonly loss: Loss,
    private readonly set: WorkingSet,
  ) {
    this.weights = new Float64Array(lasso.columns.count);
    this.predictions = new Float64Array(lasso.columns.rows);
  }

  objective(beta: number): number {
    return this.lossValue + beta * this.norms;
  }

  /** The weights by place in the working set. */
  point(): Float64Array {
    const { columns } = this.set;
    const point = new Float64Array(columns.length);
    for (let k = 0; k < point.length; k++) point[k] = this.weights[columns[k]];
    return point;
  }

  /** Takes weights by place in the working set. */
  moveTo(point: Float64Array): void {
    const { lasso, set, weights } = this;
    const { offsets, factors } = lasso.blocks;
    lasso.columns.combine(set.columns, point, this.predictions);
    this.lossValue = this.loss.value(this.predictions);
    let [norms, terms, support] = [0, 0, 0];
    for (let m = 0, at = 0; m < set.blocks.length; m++) {
      const [first, end] = [offsets[set.blocks[m]], offsets[set.blocks[m] + 1]];
      const norm = end - first === 1 ? Math.abs(point[at]) : normAt(point, at, end - first);
      norms += factors[set.blocks[m]] * norm;
      if (norm > 0) support++;
      for (let j = first; j < end; j++, at++) {
        weights[j] = point[at];
        terms += lasso.sizes[j] * Math.abs(point[at]);
      }
    }
    Object.assign(this, { norms, terms, support });
  }

  copy(other: Iterate): void {
    for (const j of this.set.columns) this.weights[j] = other.weights[j];
    this.predictions.set(other.predictions);
  }
}
