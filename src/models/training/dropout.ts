import { mul } from "../../autodiff/elementwise.js";
import type { Random } from "../../common/random.js";
import type { Tensor } from "../../tensor/tensor.js";
import { range, writeRows } from "../data/rows.js";

/** How many different masks a dropout draws from. */
const MASKS = 8192;

/** Sets a random share of a matrix's entries to zero, and scales up the rest to keep the mean. */
export function dropout(share: number, columns: number, random: Random): (matrix: Tensor) => Tensor {
  if (share === 0) return (matrix) => matrix;
  // Each row's mask is a window on one long random sequence, which spares a draw for each entry.
  const sequence = new Float64Array(MASKS + columns).map(() => (random.uniform() < share ? 0 : 1 / (1 - share)));
  const writeMask = (_: number, out: Float64Array, start: number): void => {
    const first = random.integer(MASKS);
    out.set(sequence.subarray(first, first + columns), start);
  };
  return (matrix) => mul(matrix, writeRows(range(0, matrix.shape[0]), columns, writeMask));
}
