import { floats, grownFloats, grownIntegers, type int, integers } from "./memory.js";

/** Sparse lines that gain and lose entries. A line that outgrows its room moves to the end of the pool. */
export class LinePool {
  readonly starts: Int32Array;
  readonly lengths: Int32Array;
  private readonly rooms: Int32Array;
  indices: Int32Array;
  values: Float64Array;
  private used: int = 0;

  constructor(lines: int, entries: int) {
    this.starts = integers(lines);
    this.lengths = integers(lines);
    this.rooms = integers(lines);
    this.indices = integers(entries);
    this.values = floats(entries);
  }

  clear(): void {
    this.used = 0;
  }

  /** Makes `line` empty, with room for `room` entries. This may replace `indices` and `values`. */
  open(line: int, room: int): void {
    this.starts[line] = this.used;
    this.lengths[line] = 0;
    this.rooms[line] = room;
    this.used += room;
    if (this.used <= this.indices.length) return;
    this.indices = grownIntegers(this.indices, 2 * this.used);
    this.values = grownFloats(this.values, 2 * this.used);
  }

  /** Makes room for `extra` more entries in `line`. This may move it, and may replace `indices` and `values`. */
  reserve(line: int, extra: int): void {
    if (this.lengths[line] + extra > this.rooms[line]) this.move(line, 2 * (this.lengths[line] + extra));
  }

  private move(line: int, room: int): void {
    const from = this.starts[line];
    const length = this.lengths[line];
    this.open(line, room);
    const { indices, values } = this;
    const to = this.starts[line];
    for (let k = 0; k < length; k++) {
      indices[to + k] = indices[from + k];
      values[to + k] = values[from + k];
    }
    this.lengths[line] = length;
  }

  /** Adds an entry to a line that has room for it. @inline */
  append(line: int, index: int, value: number): void {
    const place = this.starts[line] + this.lengths[line]++;
    this.indices[place] = index;
    this.values[place] = value;
  }

  /** The place of an entry that `line` is known to hold. */
  find(line: int, index: int): int {
    const { indices } = this;
    let place = this.starts[line];
    while (indices[place] !== index) place++;
    return place;
  }

  /** Removes an entry that `line` is known to hold, and returns its value. */
  take(line: int, index: int): number {
    const { indices, values } = this;
    const place = this.find(line, index);
    const last = this.starts[line] + --this.lengths[line];
    const value = values[place];
    indices[place] = indices[last];
    values[place] = values[last];
    return value;
  }
}
