import type { Incumbent } from "../../../common/incumbent.js";
import type { Loss } from "../../proximal/losses/loss.js";
import { columnRange } from "../columns/columns.js";
import type { Lasso } from "../columns/lasso.js";
import { PRODUCT_ROUNDING, type WorkingSet } from "./working-set.js";

const { abs, min, sqrt } = Math;

/** Scores down to this share of β are worked out, since the next β of a path will ask for them. */
const WATCHED_SHARE = 0.9;
/** Under the logistic loss the unpenalised columns are not orthogonal, so balancing them takes several rounds. */
const BALANCING_ROUNDS = 20;

/**
 * Lower bounds by weak duality. If duals θ are orthogonal to the unpenalised columns, then scaled down until no block's
 * score is above β, no weights have an objective below −f*(θ).
 */
export class DualBound {
  /** The caller writes θ here. */
  readonly duals: Float64Array;
  /** Xᵀθ for the members that the working set had. */
  products = new Float64Array(0);
  /** θ is feasible from this β on. */
  leastBeta = Number.POSITIVE_INFINITY;
  private isBalanced = false;
  private size = 0;
  private readonly free: Int32Array;
  private readonly curvature: Float64Array;
  private readonly column: Float64Array;

  constructor(
    private readonly lasso: Lasso,
    private readonly loss: Loss,
    private readonly set: WorkingSet,
  ) {
    const { rows } = lasso.columns;
    this.duals = new Float64Array(rows);
    this.curvature = new Float64Array(rows);
    this.column = new Float64Array(rows);
    this.free = columnRange(0, lasso.blocks.free);
  }

  /** Makes `duals` as nearly feasible as it can, and scores the blocks. `predictions` are those that they belong to. */
  examine(predictions: Float64Array, beta: number): void {
    const { lasso, set, duals } = this;
    this.loss.clampDuals(duals);
    this.size = set.sizeOf(duals);
    this.isBalanced = this.balance(predictions);
    if (this.products.length !== set.columns.length) this.products = new Float64Array(set.columns.length);
    lasso.columns.dots(set.columns, duals, this.products);
    this.leastBeta = set.follow(duals, this.products, WATCHED_SHARE * beta);
  }

  /** Takes from the duals their part along the unpenalised columns. The curvature is the metric, which keeps f* finite. */
  private balance(predictions: Float64Array): boolean {
    const { free, duals, curvature, column, loss } = this;
    const { columns, sizes } = this.lasso;
    const slopes = new Float64Array(free.length);
    const isLevel = (slope: number, j: number) => abs(slope) <= PRODUCT_ROUNDING * sizes[j] * this.size;
    for (let round = 0; ; round++) {
      columns.dots(free, duals, slopes);
      if (slopes.every(isLevel)) return true;
      if (round === BALANCING_ROUNDS) return false;
      if (round === 0) loss.curvature(predictions, curvature);
      for (const j of free) {
        columns.combine([j], [1], column);
        let slope = 0;
        let square = 0;
        for (let i = 0; i < duals.length; i++) {
          slope += column[i] * duals[i];
          square += column[i] * column[i] * curvature[i];
        }
        if (square > 0) for (let i = 0; i < duals.length; i++) duals[i] -= (slope / square) * curvature[i] * column[i];
      }
      loss.clampDuals(duals);
    }
  }

  /** How far rounding can move an objective or a bound of about `value`, where Σ sizeⱼ·|wⱼ| is `terms`. */
  roundingOf(value: number, terms: number): number {
    return PRODUCT_ROUNDING * (sqrt(this.duals.length) * abs(value) + this.size * terms);
  }

  raise(incumbent: Incumbent, beta: number, rounding: number): void {
    if (!this.isBalanced) return;
    const factor = this.leastBeta > 0 ? min(1, beta / this.leastBeta) : 1;
    incumbent.raiseBound(this.loss.dualValue(this.duals, factor), rounding);
  }
}
