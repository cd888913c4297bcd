import { KeyIndex } from "../../common/key-index.js";
import { Tensor } from "../../tensor/tensor.js";
import { scale, total } from "../linalg/vectors.js";

/** Weighted rows with their targets. */
export interface Samples {
  /** Row-major, with nothing else in its storage. */
  X: Tensor;
  targets: Float64Array;
  /** The rows' weights, which sum to 1. */
  shares: Float64Array;
  /** The weighted variance of the targets within rows that were merged. */
  spread: number;
}

/** Collects rows, and merges equal ones into one row with their total weight and mean target. */
export class SampleMerger {
  /** Fill this, then call `add`. */
  readonly row: Float64Array;
  private readonly key: Int32Array;
  private readonly index: KeyIndex;
  private readonly weights: Float64Array;
  private readonly means: Float64Array;
  private squares = 0;

  /** `capacity` is the most rows that will be added. Unless `mergesRows`, each stays a row of its own. */
  constructor(
    capacity: number,
    width: number,
    private readonly mergesRows = true,
  ) {
    this.row = new Float64Array(width);
    this.key = new Int32Array(this.row.buffer);
    this.index = new KeyIndex(2 * width, capacity);
    this.weights = new Float64Array(capacity);
    this.means = new Float64Array(capacity);
  }

  add(target: number, weight: number): void {
    const index = this.mergesRows ? this.index.find(this.key) : this.append(target);
    if (weight === 0) return;
    // Welford's update, which stays accurate when the targets are far from zero.
    const sum = this.weights[index] + weight;
    const deviation = target - this.means[index];
    this.squares += deviation * deviation * this.weights[index] * (weight / sum);
    this.means[index] += deviation * (weight / sum);
    this.weights[index] = sum;
  }

  private append(target: number): number {
    const { index, key } = this;
    index.keys.set(key, index.count * key.length);
    this.means[index.count] = target;
    return index.count++;
  }

  samples(): Samples {
    const { count, keys } = this.index;
    const width = this.row.length;
    const shares = this.weights.subarray(0, count);
    const sum = total(shares);
    scale(shares, 1 / sum);
    return {
      X: new Tensor(new Float64Array(keys.buffer, 0, count * width), [count, width]),
      targets: this.means.subarray(0, count),
      shares,
      spread: this.squares / sum,
    };
  }
}
