/**
 * Σ weights·t ≤ capacity over items 0 ≤ t ≤ range, of which some are integers, at a point `values`. The rules for
 * cuts leave theirs here too, as Σ cut·t ≤ cutLimit.
 */
export class Knapsack {
  count = 0;
  capacity = 0;
  cutLimit = 0;
  readonly weights: Float64Array;
  readonly values: Float64Array;
  readonly ranges: Float64Array;
  readonly isInteger: Uint8Array;
  readonly cut: Float64Array;
  /** Each item is the height of this side (see `Domain`) above a bound. */
  readonly sides: Int32Array;

  constructor(size: number) {
    this.weights = new Float64Array(size);
    this.values = new Float64Array(size);
    this.ranges = new Float64Array(size);
    this.isInteger = new Uint8Array(size);
    this.cut = new Float64Array(size);
    this.sides = new Int32Array(size);
  }

  add(side: number, weight: number, value: number, range: number, isInteger: number): void {
    const k = this.count++;
    this.sides[k] = side;
    this.weights[k] = weight;
    this.values[k] = value;
    this.ranges[k] = range;
    this.isInteger[k] = isInteger;
  }

  /** Measures an integer with a finite range from its other end. */
  complement(k: number): void {
    this.capacity -= this.weights[k] * this.ranges[k];
    this.weights[k] = -this.weights[k];
    this.values[k] = this.ranges[k] - this.values[k];
    this.sides[k] ^= 1;
  }
}
