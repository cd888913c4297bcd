/**
 * Kernels on a sparse matrix S. Row i has the entries from `starts[i]` up to `starts[i + 1]`, each with its column in
 * `indices` and its value in `values`. If `values` is -1, every value is 1.
 */
export interface SparseKernels {
  /** out ← S·dense, or out + S·dense if `accumulate` is 1. Both have `step` entries between rows. */
  gatherRows(
    rows: number,
    columns: number,
    starts: number,
    indices: number,
    values: number,
    out: number,
    dense: number,
    step: number,
    accumulate: number,
  ): void;
  /** out ← out + Sᵀ·dense. */
  scatterRows(
    rows: number,
    columns: number,
    starts: number,
    indices: number,
    values: number,
    out: number,
    dense: number,
    step: number,
  ): void;
  /** For each entry (i, j) of S, in order, out ← aᵢ·bⱼ. */
  dotRowPairs(rows: number, columns: number, starts: number, indices: number, out: number, a: number, b: number): void;
}

/** The array that holds each operand: the one heap, or else arrays of their own. */
export type SparseOperands = Record<"starts" | "indices" | "values" | "out" | "a" | "b", Float64Array>;

/** The kernels with each operand in the given array. `dense` is in `a`. */
export function plainSparseKernels(arrays: SparseOperands): SparseKernels {
  const { starts: S, indices: J, values: V, out: O, a: A, b: B } = arrays;
  return {
    gatherRows(rows, columns, starts, indices, values, out, dense, step, accumulate) {
      for (let i = 0, to = out; i < rows; i++, to += step) {
        if (!accumulate) O.fill(0, to, to + columns);
        for (let entry = S[starts + i] | 0; entry < S[starts + i + 1]; entry++) {
          const from = dense + (J[indices + entry] | 0) * step;
          const factor = values < 0 ? 1 : V[values + entry];
          for (let j = 0; j < columns; j++) O[to + j] += factor * A[from + j];
        }
      }
    },
    scatterRows(rows, columns, starts, indices, values, out, dense, step) {
      for (let i = 0, from = dense; i < rows; i++, from += step) {
        for (let entry = S[starts + i] | 0; entry < S[starts + i + 1]; entry++) {
          const to = out + (J[indices + entry] | 0) * step;
          const factor = values < 0 ? 1 : V[values + entry];
          for (let j = 0; j < columns; j++) O[to + j] += factor * A[from + j];
        }
      }
    },
    dotRowPairs(rows, columns, starts, indices, out, a, b) {
      for (let i = 0, left = a; i < rows; i++, left += columns) {
        for (let entry = S[starts + i] | 0; entry < S[starts + i + 1]; entry++) {
          const right = b + (J[indices + entry] | 0) * columns;
          let total = 0;
          for (let j = 0; j < columns; j++) total += A[left + j] * B[right + j];
          O[out + entry] = total;
        }
      }
    },
  };
}
