import type { Task } from "../../../common/task.js";
import { addScaledAt } from "../../linalg/vectors.js";
import { Lines } from "../../lp/core/sparse.js";
import type { ColumnMatrix } from "../../lp/problem/read-matrix.js";
import { type ColumnList, type Columns, costOf, ONES, type Residual } from "./columns.js";

/** What an entry costs, and what starting on a column does, in multiply-adds of the dense kernels. */
const ENTRY_COST = 5;
const COLUMN_COST = 40;
/** A Gram matrix yields after this many of its rows. */
const ROWS_PER_YIELD = 64;
/** Up to this many new rows of a Gram matrix, a pass for each costs less than sorting the entries by rows. */
const FEW_COLUMNS = 4;

function dotColumn({ starts, indices, values }: Lines, column: number, vector: Float64Array): number {
  let sum = 0;
  for (let k = starts[column], end = starts[column + 1]; k < end; k++) sum += values[k] * vector[indices[k]];
  return sum;
}

class SparseResidual implements Residual {
  constructor(
    private readonly lines: Lines,
    private readonly vector: Float64Array,
    private readonly weights: Float64Array,
  ) {}

  dot(column: number): number {
    return dotColumn(this.lines, column, this.vector);
  }

  add(column: number, factor: number): number {
    const { vector, weights } = this;
    const { starts, indices, values } = this.lines;
    let before = 0;
    for (let k = starts[column], end = starts[column + 1]; k < end; k++) {
      const row = indices[k];
      before += values[k] * vector[row];
      vector[row] += factor * weights[row] * values[k];
    }
    return before;
  }
}

export class SparseColumns implements Columns {
  readonly rows: number;
  readonly count: number;
  /** The rows of each column rise. */
  private readonly lines: Lines;

  /**
   * The columns of `matrix` in the given order. One with entries in over half of the rows is stored in full, so that an
   * offset can be taken from it.
   */
  constructor(matrix: ColumnMatrix, order: Int32Array) {
    const { rows, starts, indices, values } = matrix;
    const storedLength = (j: number) =>
      j === ONES || 2 * (starts[j + 1] - starts[j]) > rows ? rows : starts[j + 1] - starts[j];
    const lines = new Lines(
      order.length,
      order.reduce((sum, j) => sum + storedLength(j), 0),
    );
    let isSorted = true;
    for (let column = 0, at = 0; column < order.length; column++) {
      const j = order[column];
      if (storedLength(j) === rows) {
        for (let i = 0; i < rows; i++) lines.indices[at + i] = i;
        if (j === ONES) lines.values.fill(1, at, at + rows);
        else for (let k = starts[j]; k < starts[j + 1]; k++) lines.values[at + indices[k]] = values[k];
        at += rows;
      } else {
        for (let k = starts[j], end = starts[j + 1]; k < end; k++, at++) {
          lines.indices[at] = indices[k];
          lines.values[at] = values[k];
          if (k + 1 < end && indices[k + 1] < indices[k]) isSorted = false;
        }
      }
      lines.starts[column + 1] = at;
    }
    if (!isSorted) {
      const byRows = new Lines(rows, 0);
      byRows.transpose(lines, order.length, rows);
      lines.transpose(byRows, rows, order.length);
    }
    this.rows = rows;
    this.count = order.length;
    this.lines = lines;
  }

  cost(column: number): number {
    return COLUMN_COST + ENTRY_COST * (this.lines.starts[column + 1] - this.lines.starts[column]);
  }

  /** Each entry meets half of the others in its row. */
  gramCost(list: ColumnList): number {
    const cost = costOf(this, list);
    return cost * (4 + cost / ENTRY_COST / this.rows) + 4 * list.length ** 2;
  }

  isFull(column: number): boolean {
    return this.lines.starts[column + 1] - this.lines.starts[column] === this.rows;
  }

  entries(first: number, end: number): Float64Array {
    return this.lines.values.subarray(this.lines.starts[first], this.lines.starts[end]);
  }

  dots(list: ColumnList, vector: Float64Array, out: Float64Array): void {
    for (let k = 0; k < list.length; k++) out[k] = dotColumn(this.lines, list[k], vector);
  }

  combine(list: ColumnList, factors: ArrayLike<number>, out: Float64Array): void {
    const { starts, indices, values } = this.lines;
    out.fill(0);
    for (let l = 0; l < list.length; l++) {
      const factor = factors[l];
      if (factor === 0) continue;
      for (let k = starts[list[l]], end = starts[list[l] + 1]; k < end; k++) out[indices[k]] += factor * values[k];
    }
  }

  squares(list: ColumnList, weights: Float64Array, out: Float64Array): void {
    const { starts, indices, values } = this.lines;
    for (let l = 0; l < list.length; l++) {
      let sum = 0;
      for (let k = starts[list[l]], end = starts[list[l] + 1]; k < end; k++)
        sum += weights[indices[k]] * values[k] * values[k];
      out[l] = sum;
    }
  }

  subtract(list: ColumnList, factors: ArrayLike<number>, vector: Float64Array): void {
    const { starts, values } = this.lines;
    for (let k = 0; k < list.length; k++) addScaledAt(values, starts[list[k]], -factors[k], vector, 0, this.rows);
  }

  *gram(list: ColumnList, first: number, weights: Float64Array, out: Float64Array, step: number): Task<void> {
    const byRows = list.length - first > FEW_COLUMNS ? this.rowsOf(list) : undefined;
    const column = new Float64Array(this.rows);
    for (let k = first; k < list.length; k++) {
      if (byRows) {
        this.writeGramRow(byRows, list[k], k, weights, out, step);
      } else {
        this.write(list[k], 0, this.rows, weights, column, 0);
        for (let l = 0; l <= k; l++) out[k * step + l] = dotColumn(this.lines, list[l], column);
      }
      for (let l = 0; l < k; l++) out[l * step + k] = out[k * step + l];
      if (k % ROWS_PER_YIELD === 0) yield;
    }
  }

  /** The listed columns by rows, with their places in the list for indices, which rise. */
  private rowsOf(list: ColumnList): Lines {
    const { starts, indices, values } = this.lines;
    let size = 0;
    for (let l = 0; l < list.length; l++) size += starts[list[l] + 1] - starts[list[l]];
    const chosen = new Lines(list.length, size);
    for (let l = 0, at = 0; l < list.length; l++) {
      for (let k = starts[list[l]], end = starts[list[l] + 1]; k < end; k++, at++) {
        chosen.indices[at] = indices[k];
        chosen.values[at] = values[k];
      }
      chosen.starts[l + 1] = at;
    }
    const byRows = new Lines(this.rows, size);
    byRows.transpose(chosen, list.length, this.rows);
    return byRows;
  }

  private writeGramRow(
    byRows: Lines,
    column: number,
    place: number,
    weights: Float64Array,
    out: Float64Array,
    step: number,
  ): void {
    const { starts, indices, values } = this.lines;
    const { starts: rowStarts, indices: places, values: rowValues } = byRows;
    const start = place * step;
    out.fill(0, start, start + place + 1);
    for (let k = starts[column], end = starts[column + 1]; k < end; k++) {
      const row = indices[k];
      const factor = weights[row] * values[k];
      for (let e = rowStarts[row], last = rowStarts[row + 1]; e < last && places[e] <= place; e++) {
        out[start + places[e]] += factor * rowValues[e];
      }
    }
  }

  residual(start: Float64Array, weights: Float64Array): Residual {
    return new SparseResidual(this.lines, start.slice(), weights);
  }

  write(column: number, firstRow: number, count: number, scales: Float64Array, out: Float64Array, at: number): void {
    const { starts, indices, values } = this.lines;
    out.fill(0, at, at + count);
    for (let k = starts[column]; k < starts[column + 1] && indices[k] < firstRow + count; k++) {
      if (indices[k] >= firstRow) out[at + indices[k] - firstRow] = values[k] * scales[indices[k]];
    }
  }
}
