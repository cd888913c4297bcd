/** Picks rows and columns out of matrices. None of this is recorded for gradients. */

import type { Task } from "../../common/task.js";
import type { Table } from "../../tensor/arguments.js";
import { filled } from "../../tensor/compute/elementwise.js";
import { allocate, allocateOwned, scoped } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";

/** Enough rows for a matrix product to run at full speed, and few enough to take some milliseconds. */
const CHUNK_ROWS = 256;

/** The numbers from `start` up to, but not including, `end`. */
export function range(start: number, end: number): Int32Array {
  return new Int32Array(end - start).map((_, i) => start + i);
}

/** The row numbers below `rows`, a chunk at a time. */
export function* chunks(rows: number): Generator<Int32Array> {
  for (let start = 0; start < rows; start += CHUNK_ROWS) yield range(start, Math.min(rows, start + CHUNK_ROWS));
}

/** Some rows of a matrix that is row-major and has storage of its own. */
export function takeRows({ data, shape: [, columns] }: Tensor, rows: ArrayLike<number>): Tensor {
  const result = allocate([rows.length, columns]);
  for (let i = 0; i < rows.length; i++) {
    result.data.set(data.subarray(rows[i] * columns, (rows[i] + 1) * columns), i * columns);
  }
  return result;
}

/** A row for each of `indices`, with 1 in that column and 0 in the others. */
export function oneHot(indices: ArrayLike<number>, columns: number): Tensor {
  const result = filled([indices.length, columns], 0);
  for (let i = 0; i < indices.length; i++) result.data[i * columns + indices[i]] = 1;
  return result;
}

/** The outputs of a forward pass on all of `table`, which `forward` gives for a chunk of rows, row-major. */
export function* forwardInChunks(
  table: Table,
  width: number,
  forward: (rows: Int32Array) => Tensor,
  complaint = (row: number): string => `X[${row}] overflows the network`,
): Task<Tensor> {
  const outputs = allocateOwned([table.rows, width]);
  for (const rows of chunks(table.rows)) {
    scoped(() => outputs.data.set(forward(rows).data, rows[0] * width));
    yield;
  }
  const bad = outputs.data.findIndex((value) => !Number.isFinite(value));
  if (bad >= 0) throw new RangeError(`${complaint(Math.floor(bad / width))}; expected smaller numbers`);
  return outputs;
}
