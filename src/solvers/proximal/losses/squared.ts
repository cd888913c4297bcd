import type { DualPoint, Loss, RowSlice } from "./loss.js";

/** ½(p − y)². */
export class SquaredLoss implements Loss {
  readonly outputs = 1;
  readonly isQuadratic = true;
  /** Residuals of 1e-11 times the targets. */
  readonly negligible = 1e-22;

  /** `constant` is what merged rows lose to the spread of their targets. */
  constructor(
    private readonly targets: Float64Array,
    readonly shares: Float64Array,
    private readonly constant: number,
  ) {}

  part(slice: RowSlice, isFirst: boolean): Loss {
    return new SquaredLoss(slice(this.targets), slice(this.shares), isFirst ? this.constant : 0);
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

  settleRow(at: number, point: DualPoint, fitted: Float64Array, stiffness: number, out: DualPoint): void {
    const share = this.shares[at];
    const residual = (fitted[0] - this.targets[at] + stiffness * point.duals[at]) / (1 + stiffness * share);
    out.predictions[0] = this.targets[at] + residual;
    out.duals[0] = share * residual;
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
