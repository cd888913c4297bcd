import { normAt } from "../../linalg/vectors.js";
import type { Loss } from "../../proximal/losses/loss.js";
import type { Lasso } from "../columns/lasso.js";
import type { WorkingSet } from "./working-set.js";

/** Σ factor_b·‖w_b‖, which β multiplies, for weights by place in the working set. */
export function normsOf({ blocks: { offsets, factors } }: Lasso, { blocks }: WorkingSet, point: Float64Array): number {
  let norms = 0;
  for (let m = 0, at = 0; m < blocks.length; m++) {
    const size = offsets[blocks[m] + 1] - offsets[blocks[m]];
    norms += factors[blocks[m]] * (size === 1 ? Math.abs(point[at]) : normAt(point, at, size));
    at += size;
  }
  return norms;
}

/** Weights that are zero outside the working set, with what follows from them. */
export class Iterate {
  /** By column. */
  readonly weights: Float64Array;
  readonly predictions: Float64Array;
  lossValue = 0;
  norms = 0;
  /** Σ sizeⱼ·|wⱼ|, the scale of the rounding in the predictions. */
  terms = 0;
  /** The number of blocks that are not zero, if all have the mean size. */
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
    lasso.columns.combine(set.columns, point, this.predictions);
    this.lossValue = this.loss.value(this.predictions);
    this.norms = normsOf(lasso, set, point);
    let terms = 0;
    let nonZeros = 0;
    for (let k = 0; k < point.length; k++) {
      weights[set.columns[k]] = point[k];
      terms += lasso.sizes[set.columns[k]] * Math.abs(point[k]);
      if (point[k] !== 0) nonZeros++;
    }
    this.terms = terms;
    this.support = nonZeros && Math.ceil((nonZeros * set.blocks.length) / point.length);
  }

  copy(other: Iterate): void {
    for (const j of this.set.columns) this.weights[j] = other.weights[j];
    this.predictions.set(other.predictions);
  }
}
