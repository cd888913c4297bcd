import { floats, grownFloats, grownIntegers, integers } from "./memory.js";
import type { Compressed } from "./program.js";

/** The non-zeros of a vector, in any order. */
export class PackedVector {
  count = 0;
  /** A running mean of the share of non-zeros, from which a solve chooses its method. */
  density = 0;
  readonly indices: Int32Array;
  readonly values: Float64Array;

  constructor(capacity: number) {
    this.indices = integers(capacity);
    this.values = floats(capacity);
  }

  push(index: number, value: number): void {
    this.indices[this.count] = index;
    this.values[this.count++] = value;
  }

  /** The entry at `index`, by search. */
  at(index: number): number {
    const { indices, count } = this;
    for (let k = 0; k < count; k++) if (indices[k] === index) return this.values[k];
    return 0;
  }

  squaredNorm(): number {
    const { values, count } = this;
    let sum = 0;
    for (let k = 0; k < count; k++) sum += values[k] * values[k];
    return sum;
  }
}

/** A compressed matrix that is written line by line and grows as needed. */
export class Lines implements Compressed {
  readonly starts: Int32Array;
  indices: Int32Array;
  values: Float64Array;

  constructor(lines: number, entries: number) {
    this.starts = integers(lines + 1);
    this.indices = integers(entries);
    this.values = floats(entries);
  }

  /** Makes room for `entries` in all. This may replace `indices` and `values`. */
  reserve(entries: number): void {
    if (entries <= this.indices.length) return;
    this.indices = grownIntegers(this.indices, 2 * entries);
    this.values = grownFloats(this.values, 2 * entries);
  }
}
