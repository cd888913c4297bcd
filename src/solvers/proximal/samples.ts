import { Tensor } from "../../tensor/tensor.js";
import { total } from "./vectors.js";

const { imul } = Math;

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

function grown<Values extends Float64Array | Int32Array>(values: Values, into: Values): Values {
  into.set(values);
  return into;
}

/** Collects rows, and merges equal ones into one row with their total weight and mean target. */
export class SampleMerger {
  /** The number of distinct rows. */
  count = 0;
  /** Fill this, then call `add`. */
  readonly row: Float64Array;
  private readonly words: Int32Array;
  private rows: Float64Array;
  private weights = new Float64Array(64);
  private means = new Float64Array(64);
  private hashes = new Int32Array(64);
  /** Open addressing, at most half full. Each slot holds a row's index plus 1. */
  private slots = new Int32Array(128);
  private squares = 0;

  constructor(private readonly width: number) {
    this.row = new Float64Array(width);
    this.words = new Int32Array(this.row.buffer);
    this.rows = new Float64Array(64 * width);
  }

  /** Adds `row`, and returns its index among the distinct rows. */
  add(target: number, weight: number): number {
    const index = this.find();
    const sum = this.weights[index] + weight;
    if (weight > 0) {
      // Welford's update, which stays accurate when the targets are far from zero.
      const deviation = target - this.means[index];
      this.squares += deviation * deviation * this.weights[index] * (weight / sum);
      this.means[index] += deviation * (weight / sum);
      this.weights[index] = sum;
    }
    return index;
  }

  samples(): Samples {
    const { count, width } = this;
    const sum = total(this.weights);
    return {
      X: new Tensor(this.rows.slice(0, count * width), [count, width]),
      targets: this.means.slice(0, count),
      shares: this.weights.subarray(0, count).map((weight) => weight / sum),
      spread: this.squares / sum,
    };
  }

  /** The index of `row`, which is stored if it is new. */
  private find(): number {
    if (this.count === this.weights.length) this.grow();
    const { slots, words, hashes } = this;
    let hash = 0;
    for (let j = 0; j < words.length; j++) {
      hash = imul(hash ^ words[j], 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    let slot = hash & (slots.length - 1);
    for (; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      const index = slots[slot] - 1;
      if (hashes[index] === hash && this.matches(index)) return index;
    }
    this.rows.set(this.row, this.count * this.width);
    hashes[this.count] = hash;
    slots[slot] = ++this.count;
    return this.count - 1;
  }

  private matches(index: number): boolean {
    const { rows, row, width } = this;
    for (let j = 0; j < width; j++) if (rows[index * width + j] !== row[j]) return false;
    return true;
  }

  private grow(): void {
    const capacity = 2 * this.count;
    this.rows = grown(this.rows, new Float64Array(capacity * this.width));
    this.weights = grown(this.weights, new Float64Array(capacity));
    this.means = grown(this.means, new Float64Array(capacity));
    this.hashes = grown(this.hashes, new Int32Array(capacity));
    const slots = new Int32Array(2 * capacity);
    for (let index = 0; index < this.count; index++) {
      let slot = this.hashes[index] & (slots.length - 1);
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = index + 1;
    }
    this.slots = slots;
  }
}
