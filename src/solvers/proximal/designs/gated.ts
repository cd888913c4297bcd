import type { Task } from "../../../common/task.js";
import { ENTRIES_PER_YIELD } from "../../../tensor/arguments.js";
import { multiplyInto, transposed } from "../../../tensor/compute/matmul.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { rowRange, rowsPerSlice } from "../../linalg/slices.js";
import { addScaledAt, dotAt } from "../../linalg/vectors.js";
import type { Design } from "./design.js";
import type { Masks } from "./masks.js";

const { min } = Math;

/** The number of subsets of a band of eight gates. */
const SUBSETS = 256;

function squareRange(values: Float64Array, out: Float64Array, first: number, end: number): void {
  for (let i = first; i < end; i++) out[i] = values[i] * values[i];
}

/**
 * The matrix [D₁X … D_PX], never formed, and with `signs` = 2 its negative beside it.
 *
 * Row n of the product is xₙ·Σ zᵢ over the gates that are open on that row. For each band of eight gates a table holds
 * the sums of all 256 subsets, and the row's mask byte picks one: eight gates for the price of one dot product. The
 * transposed product runs the same steps backwards.
 */
export class GatedDesign implements Design {
  readonly rows: number;
  readonly offsets: Int32Array;
  readonly productCost: number;
  private readonly width: number;
  private readonly table: Float64Array;
  private readonly slice: number;

  constructor(
    private readonly X: Tensor,
    private readonly masks: Masks,
    readonly signs: 1 | 2,
  ) {
    [this.rows, this.width] = X.shape;
    this.offsets = Int32Array.from({ length: signs * masks.gates + 1 }, (_, block) => block * this.width);
    this.productCost = masks.bands * (this.rows + SUBSETS) * (this.width + 4);
    this.table = new Float64Array(SUBSETS * this.width);
    this.slice = rowsPerSlice(this.width);
  }

  *multiply(weights: Float64Array, out: Float64Array): Task<void> {
    const { rows, slice, masks, width } = this;
    const net = weights.slice(0, masks.gates * width);
    if (this.signs === 2) addScaledAt(net, 0, -1, weights, net.length, net.length);
    out.fill(0);
    for (let band = 0; band < masks.bands; band++) {
      this.tabulate(band, net);
      for (let first = 0; first < rows; first += slice) {
        this.gather(band, first, min(first + slice, rows), out);
        yield;
      }
    }
  }

  *multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void> {
    yield* this.sumOpenRows(this.X.data, duals, out);
    const half = this.masks.gates * this.width;
    for (let j = half; j < out.length; j++) out[j] = -out[j - half];
  }

  *meanSquares(shares: Float64Array): Task<Float64Array> {
    const half = this.masks.gates * this.width;
    const { data } = this.X;
    const squaredRows = new Float64Array(data.length);
    for (let first = 0; first < data.length; first += ENTRIES_PER_YIELD) {
      squareRange(data, squaredRows, first, min(first + ENTRIES_PER_YIELD, data.length));
      yield;
    }
    const squares = new Float64Array(this.signs * half);
    yield* this.sumOpenRows(squaredRows, shares, squares);
    return squares.copyWithin(half, 0);
  }

  writeColumns(block: number, basis: Tensor | undefined, firstRow: number, rowScales: Float64Array, out: Tensor): void {
    const { masks, width } = this;
    const [size, count] = out.shape;
    const { data } = out;
    const rows = this.X.data;
    const gate = block % masks.gates;
    const sign = block < masks.gates ? 1 : -1;
    const step = out.stride[0];
    if (basis !== undefined) multiplyInto(out, basis, transposed(rowRange(this.X, firstRow, count)));
    for (let i = 0; i < count; i++) {
      const row = firstRow + i;
      const factor = sign * masks.bit(gate, row) * rowScales[row];
      const at = out.offset + i;
      if (basis !== undefined) for (let k = 0; k < size; k++) data[at + k * step] *= factor;
      else for (let k = 0; k < size; k++) data[at + k * step] = factor * rows[row * width + k];
    }
  }

  /** For each gate, Σ factorsₙ·rowₙ over the rows on which it is open. */
  private *sumOpenRows(values: Float64Array, factors: Float64Array, out: Float64Array): Task<void> {
    const { rows, slice } = this;
    for (let band = 0; band < this.masks.bands; band++) {
      this.table.fill(0);
      for (let first = 0; first < rows; first += slice) {
        this.scatter(band, first, min(first + slice, rows), values, factors);
        yield;
      }
      this.collapse(band, out);
    }
  }

  private gatesIn(band: number): number {
    return min(8, this.masks.gates - 8 * band);
  }

  /** Fills the table with the sum of `weights` over each subset of the band. */
  private tabulate(band: number, weights: Float64Array): void {
    const { table, width } = this;
    table.fill(0, 0, width);
    for (let bit = 0; bit < this.gatesIn(band); bit++) {
      const half = width << bit;
      for (let j = 0; j < width; j++) {
        const weight = weights[(8 * band + bit) * width + j];
        for (let at = j; at < half; at += width) table[half + at] = table[at] + weight;
      }
    }
  }

  /** The transpose of `tabulate`: each gate gets the sum of the entries whose subset holds it. */
  private collapse(band: number, out: Float64Array): void {
    const { table, width } = this;
    for (let bit = this.gatesIn(band) - 1; bit >= 0; bit--) {
      const half = width << bit;
      for (let j = 0; j < width; j++) {
        let sum = 0;
        for (let at = j; at < half; at += width) {
          sum += table[half + at];
          table[at] += table[half + at];
        }
        out[(8 * band + bit) * width + j] = sum;
      }
    }
  }

  private gather(band: number, first: number, end: number, out: Float64Array): void {
    const { table, width } = this;
    const { bytes } = this.masks;
    const { data } = this.X;
    const start = band * this.rows;
    for (let i = first; i < end; i++) out[i] += dotAt(data, i * width, table, bytes[start + i] * width, width);
  }

  private scatter(band: number, first: number, end: number, values: Float64Array, factors: Float64Array): void {
    const { table, width } = this;
    const { bytes } = this.masks;
    const start = band * this.rows;
    for (let i = first; i < end; i++)
      addScaledAt(table, bytes[start + i] * width, factors[i], values, i * width, width);
  }
}
