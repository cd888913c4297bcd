import { KeyIndex, withRoom } from "../../../common/key-index.js";
import type { Rows } from "../../convex-relu/dataset.js";
import type { Layout, Windows } from "../window.js";

/** Up to 32 inputs, which share one word of a window's key. */
class KeyWord {
  /** The bits that the next cell's word takes from the bit above: their cell has only moved one input along. */
  private readonly carried: number;
  /** The other bits, and all of them. */
  private readonly fresh: Int32Array;
  private readonly all: Int32Array;

  constructor(private readonly lags: Int32Array) {
    const isCarried = (bit: number): boolean => lags[bit] - 1 === lags[bit + 1];
    this.all = lags.map((_, bit) => bit);
    this.fresh = this.all.filter((bit) => !isCarried(bit));
    this.carried = this.all.filter(isCarried).reduce((bits, bit) => bits | (1 << bit), 0);
  }

  /** Writes each window's word into `keys`, at `first` and every `step` from there. */
  write({ cells, places, count }: Windows, keys: Int32Array, first: number, step: number): void {
    const { lags, carried, fresh, all } = this;
    for (let i = 0, word = 0, next = -1; i < count; i++) {
      const cell = places[i];
      const bits = cell === next ? fresh : all;
      word = cell === next ? (word >> 1) & carried : 0;
      for (let k = 0; k < bits.length; k++) word |= cells[cell - lags[bits[k]]] << bits[k];
      keys[first + i * step] = word;
      next = cell + 1;
    }
  }
}

/** The distinct windows of 0/1 data, kept as bits: input j is bit j of the key. */
export class BinaryWindows {
  private readonly index: KeyIndex;
  private readonly words: KeyWord[];
  private keys = new Int32Array(0);

  constructor(
    private readonly layout: Layout,
    capacity = 0,
  ) {
    const { lags } = layout;
    this.index = new KeyIndex(Math.ceil(lags.length / 32), capacity);
    this.words = Array.from({ length: this.index.words }, (_, k) => new KeyWord(lags.slice(32 * k, 32 * k + 32)));
  }

  get count(): number {
    return this.index.count;
  }

  /** Writes the number of each window among the distinct ones. */
  identify(windows: Windows, numbers: Int32Array): void {
    const { words, index } = this;
    const keys = withRoom(this.keys, windows.count * words.length);
    this.keys = keys;
    for (let k = 0; k < words.length; k++) words[k].write(windows, keys, k, words.length);
    for (let i = 0; i < windows.count; i++) {
      const isRepeat = words.length === 1 && i > 0 && keys[i] === keys[i - 1];
      numbers[i] = isRepeat ? numbers[i - 1] : index.find(keys, i * words.length);
    }
  }

  /** The distinct windows from number `first` on. */
  rowsFrom(first: number): Rows {
    const { keys, words, count } = this.index;
    const size = this.layout.lags.length;
    return {
      count: count - first,
      width: size + 1,
      write(row, out, start) {
        for (let j = 0; j < size; j++) out[start + j] = (keys[(first + row) * words + (j >> 5)] >>> j) & 1;
      },
    };
  }
}
