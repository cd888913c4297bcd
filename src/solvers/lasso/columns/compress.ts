import type { Task } from "../../../common/task.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import { Tensor } from "../../../tensor/tensor.js";
import { factorize } from "../../linalg/cholesky.js";
import { dot, dotAt } from "../../linalg/vectors.js";
import { columnRange, costOf } from "./columns.js";
import { DenseColumns } from "./dense.js";
import type { Lasso } from "./lasso.js";

/** Added to the Gram matrix's diagonal, relative to it, so that dependent columns have a factor too. */
const RIDGE = 1e-14;
/** With that and the rounding of long sums, this is how well the factor keeps the products of the columns. */
const GRAM_ROUNDING = 4 * RIDGE;
/** With fewer rows for each column, there is little to compress. */
const LEAST_TALLNESS = 3;
/** What one solve costs on the whole data, in passes over it, and what the first costs on top. Groups need sweeps. */
const PASSES = { lasso: { each: 1.5, first: 10 }, groups: { each: 30, first: 100 } };

/** For a quadratic loss. */
export function isWorthCompressing({ columns, blocks }: Lasso, solves: number): boolean {
  const { rows, count } = columns;
  if (rows < LEAST_TALLNESS * (count + 1)) return false;
  const all = columnRange(0, count);
  const pass = costOf(columns, all);
  const { each, first } = PASSES[blocks.factors.length === count ? "lasso" : "groups"];
  // The factor must not take more memory than the data does either.
  return count ** 2 <= pass && columns.gramCost(all) + count ** 3 / 3 <= (first + each * solves) * pass;
}

/**
 * The squared loss sees the data only through the Gram matrix of [X y]. So its Cholesky factor, which has one more row
 * than there are columns, is the same problem. Gives nothing if rounding has spoilt the factor.
 */
export function* compress(lasso: Lasso, workspace: Workspace): Task<Lasso | undefined> {
  const { columns, targets, shares } = lasso;
  const { count } = columns;
  const size = count + 1;
  const all = columnRange(0, count);
  const gram = new Float64Array(size * size);
  yield* columns.gram(all, 0, shares, gram, size);
  const weighted = targets.slice();
  for (let i = 0; i < weighted.length; i++) weighted[i] *= shares[i];
  columns.dots(all, weighted, gram.subarray(count * size));
  gram[size * size - 1] = dot(weighted, targets);

  const diagonal = Float64Array.from({ length: size }, (_, j) => gram[j * size + j]);
  for (let j = 0; j < size; j++) gram[j * size + j] = diagonal[j] * (1 + RIDGE) || 1;
  yield* factorize(new Tensor(gram, [size, size]));

  const factor = new DenseColumns(size, count, workspace);
  const ownTargets = new Float64Array(size);
  const root = Math.sqrt(size);
  for (let j = 0; j < size; j++) {
    if (diagonal[j] === 0) continue;
    const square = dotAt(gram, j * size, gram, j * size, j + 1);
    if (!(Math.abs(square - diagonal[j]) <= GRAM_ROUNDING * diagonal[j])) return undefined;
    const column = j < count ? factor.entries(j, j + 1) : ownTargets;
    for (let i = 0; i <= j; i++) column[i] = root * gram[j * size + i];
  }
  const ownShares = new Float64Array(size).fill(1 / size);
  return { ...lasso, columns: factor, targets: ownTargets, shares: ownShares, gramRounding: GRAM_ROUNDING };
}
