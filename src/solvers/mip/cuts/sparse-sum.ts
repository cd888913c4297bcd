import type { Compressed } from "../../lp/problem/standard-form.js";

/** A vector that is built by adding, and knows which entries it has touched. */
export class SparseSum {
  readonly values: Float64Array;
  /** The first `count` are the touched entries. */
  readonly indices: Int32Array;
  count = 0;
  private readonly isListed: Uint8Array;

  constructor(size: number) {
    this.values = new Float64Array(size);
    this.indices = new Int32Array(size);
    this.isListed = new Uint8Array(size);
  }

  add(index: number, value: number): void {
    this.values[index] += value;
    if (this.isListed[index] === 1) return;
    this.isListed[index] = 1;
    this.indices[this.count++] = index;
  }

  addLine({ starts, indices, values }: Compressed, line: number, factor: number): void {
    for (let k = starts[line], end = starts[line + 1]; k < end; k++) this.add(indices[k], factor * values[k]);
  }

  clear(): void {
    const { values, indices, isListed } = this;
    for (let k = 0; k < this.count; k++) values[indices[k]] = isListed[indices[k]] = 0;
    this.count = 0;
  }
}
