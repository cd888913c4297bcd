/** Which earlier entries a prediction sees, and the padded layout in which each lies a fixed distance back. */
import * as v from "valibot";
import { wholeNumber } from "../../common/options.js";
import type { Rows } from "../convex-relu/dataset.js";

const { abs, ceil, floor, max, min, sqrt } = Math;

const MAX_SIZE = 4096;
const MAX_WIDTH = 65_536;

/** The number of previous entries; or, for images of `width` pixels a row, the `size` nearest earlier pixels. */
export type ContextWindow = number | { width: number; size: number };

export function windowOption(): v.GenericSchema<ContextWindow | undefined, ContextWindow> {
  const image = v.strictObject({ width: wholeNumber(1, MAX_WIDTH), size: wholeNumber(1, MAX_SIZE) });
  return v.optional(v.union([wholeNumber(1, MAX_SIZE), image], "a number, or { width, size }"), 10);
}

/** The nearest earlier pixels, as rows up and columns to the right. Of two at one distance the later one wins. */
function nearestPixels(width: number, size: number): { up: number; right: number }[] {
  const sideways = min(width - 1, ceil(sqrt(size)) + 1);
  const candidates = [];
  for (let up = 0; up <= sideways + size / (2 * sideways + 1); up++) {
    for (let right = up === 0 ? -1 : sideways; right >= -sideways; right--) candidates.push({ up, right });
  }
  return candidates.sort((a, b) => a.up ** 2 + a.right ** 2 - b.up ** 2 - b.right ** 2).slice(0, size);
}

/** Some entries in their cells, with all that their windows reach. */
export interface Windows {
  cells: Float64Array;
  /** The cell of each entry. There may be more of them than `count`. */
  places: Int32Array;
  count: number;
}

/**
 * A sequence laid out in cells: `reach` cells of padding, and then its lines with padding between them. A plain
 * sequence is an image of one pixel a line. Padding is 0, which in standardised units is the mean.
 */
export class Layout {
  /** The entries in a line. */
  readonly width: number;
  /** How many cells back each input lies, oldest first. */
  readonly lags: Int32Array;
  readonly reach: number;
  private readonly stride: number;

  constructor(window: ContextWindow) {
    const { width, size } = typeof window === "number" ? { width: 1, size: window } : window;
    const pixels = nearestPixels(width, size);
    this.width = width;
    this.stride = width + max(...pixels.map(({ right }) => abs(right)));
    this.lags = Int32Array.from(pixels, ({ up, right }) => up * this.stride - right).sort((a, b) => b - a);
    this.reach = this.lags[0];
  }

  /** The cell of an entry; of the one past the last, that is the number of cells that the sequence needs. */
  cellOf(entry: number): number {
    const line = floor(entry / this.width);
    return this.reach + line * this.stride + (entry - line * this.width);
  }

  /** The windows as a network's rows. */
  rowsOf({ cells, places, count }: Windows): Rows {
    const { lags } = this;
    return {
      count,
      width: lags.length + 1,
      write(row, out, start) {
        for (let j = 0; j < lags.length; j++) out[start + j] = cells[places[row] - lags[j]];
      },
    };
  }
}
