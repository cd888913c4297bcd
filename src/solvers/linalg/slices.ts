/** Long loops work on slices of rows and yield between them. */
import { type Tensor, view } from "../../tensor/tensor.js";

/** The multiply-adds in one slice: a few milliseconds of plain JavaScript. */
export const SLICE_WORK = 2 ** 22;

/** How many multiply-adds of a matrix product take as long as one in a plain loop. */
export const KERNEL_SPEEDUP = 6;

export function rowsPerSlice(workPerRow: number): number {
  return Math.ceil(SLICE_WORK / Math.max(workPerRow, 1));
}

/** A block of a matrix, as a view. */
export function subMatrix(matrix: Tensor, row: number, rows: number, column: number, columns: number): Tensor {
  const { stride, offset } = matrix;
  return view(matrix, [rows, columns], stride, offset + row * stride[0] + column * stride[1]);
}

/** Some rows of a matrix, as a view. */
export function rowRange(matrix: Tensor, first: number, count: number): Tensor {
  return subMatrix(matrix, first, count, 0, matrix.shape[1]);
}
