import { productError } from "../../linalg/compensated.js";

/** A vector with some 32 digits an entry. Entry i is high[i] + low[i], of which high[i] is the nearest float64. */
export class DoubleDoubleVector {
  readonly high: Float64Array;
  readonly low: Float64Array;

  constructor(length: number) {
    this.high = new Float64Array(length);
    this.low = new Float64Array(length);
  }

  clear(): void {
    this.high.fill(0);
    this.low.fill(0);
  }

  set(i: number, value: number): void {
    this.high[i] = value;
    this.low[i] = 0;
  }

  /** Adds `value`, and a `rest` that is far smaller, to entry i. */
  add(i: number, value: number, rest = 0): void {
    const before = this.high[i];
    const sum = before + value;
    const taken = sum - before;
    const error = before - (sum - taken) + (value - taken) + this.low[i] + rest;
    this.high[i] = sum + error;
    this.low[i] = error - (this.high[i] - sum);
  }

  /** Adds `factor` times entry j of `other` to entry i. */
  addProduct(i: number, factor: number, other: DoubleDoubleVector, j: number): void {
    const value = other.high[j];
    if (value === 0) return;
    const product = factor * value;
    this.add(i, product, productError(factor, value, product) + factor * other.low[j]);
  }

  /** Entry i less `value`, with the digits that the cancellation brings forward. */
  minus(i: number, value: number): number {
    return this.high[i] - value + this.low[i];
  }
}
