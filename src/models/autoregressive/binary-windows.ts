import { KeyIndex } from "../../solvers/proximal/key-index.js";
import type { Rows } from "../convex-relu/dataset.js";
import type { Layout, Windows } from "./window.js";

/** The distinct windows of 0/1 data, kept as bits: input j is bit j of the key. */
export class BinaryWindows {
  private readonly index: KeyIndex;
  private readonly key: Int32Array;
  /** The bits that the next cell's key takes from the bit above: their cell has only moved one input along. */
  private readonly carried: Int32Array;
  /** The other inputs, and all of them. */
  private readonly fresh: Int32Array;
  private readonly all: Int32Array;

  constructor(private readonly layout: Layout) {
    const { lags } = layout;
    const isCarried = (j: number): boolean => j % 32 < 31 && lags[j] - 1 === lags[j + 1];
    this.index = new KeyIndex(Math.ceil(lags.length / 32));
    this.key = new Int32Array(this.index.words);
    this.carried = new Int32Array(this.index.words);
    this.all = lags.map((_, j) => j);
    this.fresh = this.all.filter((j) => !isCarried(j));
    for (const j of this.all.filter(isCarried)) this.carried[j >> 5] |= 1 << j;
  }

  get count(): number {
    return this.index.count;
  }

  /** Writes the number of each window among the distinct ones. */
  identify({ cells, places, count }: Windows, numbers: Int32Array): void {
    const { key, carried, index } = this;
    const { lags } = this.layout;
    for (let i = 0; i < count; i++) {
      const cell = places[i];
      const isNext = i > 0 && cell === places[i - 1] + 1;
      for (let word = 0; word < key.length; word++) key[word] = isNext ? (key[word] >>> 1) & carried[word] : 0;
      const inputs = isNext ? this.fresh : this.all;
      for (let k = 0; k < inputs.length; k++) {
        const j = inputs[k];
        key[j >> 5] |= cells[cell - lags[j]] << j;
      }
      numbers[i] = index.find(key);
    }
  }

  /** The distinct windows from number `first` on. */
  rowsFrom(first: number): Rows {
    const { keys, words, count } = this.index;
    const size = this.all.length;
    return {
      count: count - first,
      width: size + 1,
      write(row, out, start) {
        for (let j = 0; j < size; j++) out[start + j] = (keys[(first + row) * words + (j >> 5)] >>> j) & 1;
      },
    };
  }
}
