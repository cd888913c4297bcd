/** Sequences of 0 and 1 that all have one length, a byte an entry, with the padding that their windows reach. */

import { outOfRange } from "../../../common/errors.js";
import type { Task } from "../../../common/task.js";
import { ENTRIES_PER_YIELD, type Table } from "../../../tensor/arguments.js";
import type { Layout } from "../window.js";

/** 1 GiB. */
const MAX_CELLS = 2 ** 30;

export class Bits {
  readonly cells: Uint8Array;
  /** The cell of each place within a sequence. */
  readonly offsets: Int32Array;
  /** The cells of one sequence. */
  readonly stride: number;

  /** All zeros. */
  constructor(
    readonly layout: Layout,
    readonly count: number,
    readonly length: number,
    name: string,
  ) {
    this.offsets = Int32Array.from({ length }, (_, place) => layout.cellOf(place));
    this.stride = layout.cellOf(length);
    const size = count * this.stride;
    if (size > MAX_CELLS) {
      throw new RangeError(`${name} come to ${size} entries with their padding; expected at most ${MAX_CELLS}`);
    }
    this.cells = new Uint8Array(size);
  }

  cellOf(sequence: number, place: number): number {
    return sequence * this.stride + this.offsets[place];
  }

  at(sequence: number, place: number): number {
    return this.cells[this.cellOf(sequence, place)];
  }

  /** Writes the first entries of a sequence. `nameOf` is called only to refuse one. */
  set(sequence: number, values: Float64Array, nameOf: (sequence: number) => string): void {
    const { cells, offsets } = this;
    const start = sequence * this.stride;
    for (let place = 0; place < values.length; place++) {
      const value = values[place];
      // Only 0 and 1 equal their squares, and this test has no branch that depends on which.
      if (value * value !== value) throw outOfRange(`${nameOf(sequence)}[${place}]`, value, "0 or 1");
      cells[start + offsets[place]] = value;
    }
  }
}

/** The rows of a table from `first` up to `end`, each of which must have `length` entries. */
export function* readBits(table: Table, layout: Layout, length: number, first = 0, end = table.rows): Task<Bits> {
  const bits = new Bits(layout, end - first, length, table.name);
  const row = new Float64Array(length);
  const nameOf = (sequence: number): string => `${table.name}[${first + sequence}]`;
  const rowsPerYield = Math.ceil(ENTRIES_PER_YIELD / (length + 8));
  for (let i = 0; i < bits.count; i++) {
    table.check(first + i);
    const found = table.rowLength(first + i);
    if (found !== length) {
      throw new RangeError(
        `${nameOf(i)} has ${found} entries; expected ${length}, since positions: true needs one length`,
      );
    }
    table.copyRow(first + i, row);
    bits.set(i, row, nameOf);
    if (i % rowsPerYield === 0) yield;
  }
  return bits;
}
