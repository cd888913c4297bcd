import type { Task } from "../../tensor/task.js";
import type { Tensor } from "../../tensor/tensor.js";
import type { Design } from "./design.js";
import { rowsPerSlice } from "./slices.js";
import { addScaledAt, dotAt } from "./vectors.js";

/** A stored matrix whose blocks are runs of columns. Its penalties have no cones, so it never gets a basis. */
export class DenseDesign implements Design {
  readonly signs = 1;
  readonly productCost: number;
  private readonly slice: number;

  /** `columns` holds the matrix column after column. */
  constructor(
    private readonly columns: Float64Array,
    readonly rows: number,
    readonly offsets: Int32Array,
  ) {
    this.productCost = columns.length;
    this.slice = rowsPerSlice(rows);
  }

  *multiply(weights: Float64Array, out: Float64Array): Task<void> {
    const { columns, rows, slice } = this;
    out.fill(0);
    for (let j = 0; j < weights.length; j++) {
      if (weights[j] !== 0) addScaledAt(out, 0, weights[j], columns, j * rows, rows);
      if ((j + 1) % slice === 0) yield;
    }
  }

  *multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void> {
    const { columns, rows, slice } = this;
    for (let j = 0; j < out.length; j++) {
      out[j] = dotAt(columns, j * rows, duals, 0, rows);
      if ((j + 1) % slice === 0) yield;
    }
  }

  *meanSquares(shares: Float64Array): Task<Float64Array> {
    const { columns, rows, slice } = this;
    const squares = new Float64Array(columns.length / rows);
    for (let j = 0; j < squares.length; j++) {
      for (let i = 0; i < rows; i++) squares[j] += shares[i] * columns[j * rows + i] ** 2;
      if ((j + 1) % slice === 0) yield;
    }
    return squares;
  }

  writeColumns(block: number, _basis: undefined, firstRow: number, rowScales: Float64Array, out: Tensor): void {
    const { columns, rows } = this;
    const { data } = out;
    const [size, count] = out.shape;
    for (let k = 0; k < size; k++) {
      const from = (this.offsets[block] + k) * rows + firstRow;
      const to = out.offset + k * out.stride[0];
      for (let i = 0; i < count; i++) data[to + i] = columns[from + i] * rowScales[firstRow + i];
    }
  }
}
