import { floats, grownFloats, grownIntegers, integers } from "../core/memory.js";
import type { StandardForm } from "../problem/standard-form.js";

/**
 * A sparse matrix that gains and loses entries in constant time. Its lines are numbered as a program's variables are:
 * the columns, then the rows. Entry e is node 2e in its column's list and node 2e + 1 in its row's. An entry that has
 * been removed stays in the lists with the value 0.
 */
export class LinkedMatrix {
  /** By line: its first node, or 0, which ends a list; and its number of non-zeros. */
  readonly heads: Int32Array;
  readonly counts: Int32Array;
  /** By node: the next in the list, and the line that crosses there. */
  next: Int32Array;
  crossing: Int32Array;
  /** By entry. */
  values: Float64Array;
  private used = 1;

  constructor({ rows, columns, starts, indices, values }: StandardForm) {
    const size = starts[columns] + rows + 1;
    this.heads = integers(columns + rows);
    this.counts = integers(columns + rows);
    this.next = integers(2 * size);
    this.crossing = integers(2 * size);
    this.values = floats(size);
    for (let j = columns - 1, k = starts[columns] - 1; j >= 0; j--) {
      for (const first = starts[j]; k >= first; k--) this.add(columns + indices[k], j, values[k]);
    }
  }

  /** Makes room for `extra` more entries. This may replace `next`, `crossing` and `values`. */
  reserve(extra: number): void {
    if (this.used + extra <= this.values.length) return;
    const size = 2 * (this.used + extra);
    this.next = grownIntegers(this.next, 2 * size);
    this.crossing = grownIntegers(this.crossing, 2 * size);
    this.values = grownFloats(this.values, size);
  }

  add(row: number, column: number, value: number): void {
    const { heads, counts, next, crossing } = this;
    const node = 2 * this.used;
    this.values[this.used++] = value;
    next[node] = heads[column];
    next[node + 1] = heads[row];
    crossing[node] = row;
    crossing[node + 1] = column;
    heads[column] = node;
    heads[row] = node + 1;
    counts[column]++;
    counts[row]++;
  }

  remove(node: number): void {
    this.values[node >> 1] = 0;
    this.counts[this.crossing[node]]--;
    this.counts[this.crossing[node ^ 1]]--;
  }

  /** A line's non-zeros as pairs: the crossing line, then the value. */
  read(line: number): number[] {
    const { next, crossing, values } = this;
    const pairs: number[] = [];
    for (let node = this.heads[line]; node > 0; node = next[node]) {
      if (values[node >> 1] !== 0) pairs.push(crossing[node], values[node >> 1]);
    }
    return pairs;
  }
}
