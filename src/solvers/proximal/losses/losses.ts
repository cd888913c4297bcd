/** The smooth term f(p) = Σ sᵢ·ℓ(pᵢ, yᵢ) of a proximal problem, where the shares s sum to 1. */

import type { Task } from "../../../common/task.js";
import { LogisticLoss } from "./logistic.js";

/** `"squared"` is ½(p − y)². `"logistic"` is log(1 + eᵖ) − y·p, for y that is 0 or 1. */
export type LossName = "squared" | "logistic";

/** Predictions p together with the dual point θ = ∇f(p). */
export interface DualPoint {
  predictions: Float64Array;
  duals: Float64Array;
}

/** Picks the same rows out of any vector, as a view. */
export type Cut = (values: Float64Array) => Float64Array;

export interface Loss {
  /** Whether the curvature is the same everywhere. */
  readonly isQuadratic: boolean;
  readonly shares: Float64Array;
  /** A value this small is zero but for rounding, relative to the loss at zero predictions. */
  readonly negligible: number;
  /** The terms of some rows. Over all the rows, such parts add up to the whole. */
  part(cut: Cut, isFirst: boolean): Loss;
  value(predictions: Float64Array): number;
  gradient(predictions: Float64Array, out: Float64Array): void;
  /** The diagonal of ∇²f. */
  curvature(predictions: Float64Array, out: Float64Array): void;
  /** f(to) − f(from) − ∇f(from)·(to − from), without cancellation. */
  divergence(from: Float64Array, to: Float64Array): number;
  /**
   * Writes into `to` the point at `step` along a path that leaves `from` with the velocity `direction` in p, and into
   * `change` the change in θ, without cancellation.
   */
  move(from: DualPoint, direction: Float64Array, step: number, to: DualPoint, change: Float64Array): void;
  /** Moves `predictions` towards `target`, as far as a second-order model about them can be trusted. */
  approach(predictions: Float64Array, target: Float64Array): void;
  /** Overwrites `duals` with the nearest point at which the conjugate f* is finite. */
  clampDuals(duals: Float64Array): void;
  /** −f*(factor·θ), for clamped duals and a factor from 0 to 1. */
  dualValue(duals: Float64Array, factor: number): number;
}

/** A few milliseconds of exponentials. */
const ROWS_PER_PART = 2 ** 15;

/** Visits the loss a part at a time, and sums what the visits return. */
export function* overRows(loss: Loss, visit: (part: Loss, cut: Cut) => unknown): Task<number> {
  let sum = 0;
  for (let first = 0; first < loss.shares.length; first += ROWS_PER_PART) {
    const cut: Cut = (values) =>
      values.length > ROWS_PER_PART ? values.subarray(first, first + ROWS_PER_PART) : values;
    sum += Number(visit(loss.part(cut, first === 0), cut));
    yield;
  }
  return sum;
}

class SquaredLoss implements Loss {
  readonly isQuadratic = true;
  /** Residuals of 1e-11 times the targets. */
  readonly negligible = 1e-22;

  /** `constant` is what merged rows lose to the spread of their targets. */
  constructor(
    private readonly targets: Float64Array,
    readonly shares: Float64Array,
    private readonly constant: number,
  ) {}

  part(cut: Cut, isFirst: boolean): Loss {
    return new SquaredLoss(cut(this.targets), cut(this.shares), isFirst ? this.constant : 0);
  }

  value(predictions: Float64Array): number {
    return this.constant + this.divergence(this.targets, predictions);
  }

  gradient(predictions: Float64Array, out: Float64Array): void {
    const { targets, shares } = this;
    for (let i = 0; i < out.length; i++) out[i] = shares[i] * (predictions[i] - targets[i]);
  }

  curvature(_predictions: Float64Array, out: Float64Array): void {
    out.set(this.shares);
  }

  divergence(from: Float64Array, to: Float64Array): number {
    const { shares } = this;
    let sum = 0;
    for (let i = 0; i < shares.length; i++) sum += shares[i] * (to[i] - from[i]) * (to[i] - from[i]);
    return sum / 2;
  }

  move(from: DualPoint, direction: Float64Array, step: number, to: DualPoint, change: Float64Array): void {
    const { shares } = this;
    for (let i = 0; i < shares.length; i++) {
      change[i] = shares[i] * step * direction[i];
      to.predictions[i] = from.predictions[i] + step * direction[i];
      // Near interpolation, p − y would have few correct digits.
      to.duals[i] = from.duals[i] + change[i];
    }
  }

  approach(predictions: Float64Array, target: Float64Array): void {
    predictions.set(target);
  }

  clampDuals(): void {}

  dualValue(duals: Float64Array, factor: number): number {
    const { targets, shares } = this;
    let sum = 0;
    for (let i = 0; i < shares.length; i++) {
      const dual = factor * duals[i];
      if (shares[i] > 0) sum -= dual * (targets[i] + dual / (2 * shares[i]));
    }
    return this.constant + sum;
  }
}

/** `spread` is the weighted variance of the targets within merged rows, which only the squared loss feels. */
export function createLoss(name: LossName, targets: Float64Array, shares: Float64Array, spread = 0): Loss {
  return name === "squared" ? new SquaredLoss(targets, shares, spread / 2) : new LogisticLoss(targets, shares);
}
