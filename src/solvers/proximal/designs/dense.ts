import type { Task } from "../../../common/task.js";
import { multiplyInto, transposed } from "../../../tensor/compute/matmul.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { rowRange, rowsPerSlice } from "../../linalg/slices.js";
import type { Design } from "./design.js";

/** How many multiply-adds of a product with a vector take as long as one in a plain loop. */
const VECTOR_SPEEDUP = 3;
/** A call of the kernel costs as much as this many of its multiply-adds. */
const CALL_COST = 2000;
/** The rows that are turned into columns at a time: a few cache lines of each column. */
const COPIED_ROWS = 32;

/** A stored matrix whose blocks are runs of columns. Its penalties have no cones, so it never gets a basis. */
export class DenseDesign implements Design {
  readonly mirrored = 0;
  readonly productCost: number;
  /** The transpose of the matrix, and the two vectors that it stands between. */
  private readonly columns: Tensor;
  private readonly byRow: Tensor;
  private readonly byColumn: Tensor;

  private constructor(
    readonly rows: number,
    readonly offsets: Int32Array,
    workspace: Workspace,
  ) {
    const count = offsets[offsets.length - 1];
    this.byRow = workspace.zeros([rows, 1]);
    this.byColumn = workspace.zeros([count, 1]);
    this.columns = workspace.zeros([count, rows]);
    this.productCost = this.columns.size / VECTOR_SPEEDUP;
  }

  /** The columns of `X` in the given order. */
  static *of(X: Tensor, order: readonly number[], offsets: Int32Array, workspace: Workspace): Task<DenseDesign> {
    const design = new DenseDesign(X.shape[0], offsets, workspace);
    for (let first = 0; first < design.rows; first += COPIED_ROWS) {
      design.copyRows(X.data, order, first, Math.min(first + COPIED_ROWS, design.rows));
      yield;
    }
    return design;
  }

  /** Long runs of zero weights are skipped. */
  *multiply(weights: Float64Array, out: Float64Array): Task<void> {
    const { columns, byRow, byColumn } = this;
    const shortestSkip = CALL_COST / this.rows;
    byColumn.data.set(weights);
    byRow.data.fill(0);
    for (let first = 0; first < weights.length; first++) {
      if (weights[first] === 0) continue;
      let last = first;
      for (let j = first + 1; j < weights.length && j <= last + 1 + shortestSkip; j++) if (weights[j] !== 0) last = j;
      const count = last + 1 - first;
      multiplyInto(byRow, transposed(rowRange(columns, first, count)), rowRange(byColumn, first, count), true);
      first = last;
    }
    out.set(byRow.data);
    yield;
  }

  *multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void> {
    this.byRow.data.set(duals);
    out.set(multiplyInto(this.byColumn, this.columns, this.byRow).data);
    yield;
  }

  *meanSquares(shares: Float64Array): Task<Float64Array> {
    const { rows } = this;
    const columns = this.columns.data;
    const slice = rowsPerSlice(rows);
    const squares = new Float64Array(columns.length / rows);
    for (let j = 0; j < squares.length; j++) {
      for (let i = 0; i < rows; i++) squares[j] += shares[i] * columns[j * rows + i] * columns[j * rows + i];
      if ((j + 1) % slice === 0) yield;
    }
    return squares;
  }

  writeColumns(block: number, _basis: undefined, firstRow: number, rowScales: Float64Array, out: Tensor): void {
    const { rows } = this;
    const columns = this.columns.data;
    const { data } = out;
    const [size, count] = out.shape;
    for (let k = 0; k < size; k++) {
      const from = (this.offsets[block] + k) * rows + firstRow;
      const to = out.offset + k * out.stride[0];
      for (let i = 0; i < count; i++) data[to + i] = columns[from + i] * rowScales[firstRow + i];
    }
  }

  private copyRows(values: Float64Array, order: readonly number[], first: number, end: number): void {
    const { rows } = this;
    const { data } = this.columns;
    const count = order.length;
    for (let j = 0; j < count; j++) for (let i = first; i < end; i++) data[j * rows + i] = values[i * count + order[j]];
  }
}
