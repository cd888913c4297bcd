/** Reads and checks the parts of a group lasso. */
import { checkNotEmpty, outOfRange, wrongType } from "../../common/errors.js";
import type { Task } from "../../common/task.js";
import { readLargeTable, readVector } from "../../tensor/arguments.js";
import { type ColumnMatrix, isSparse, readSparse } from "../lp/problem/read-matrix.js";
import type { LossName } from "../proximal/loss-table.js";
import { readFactors } from "../proximal/problem.js";
import { columnRange } from "./columns/columns.js";
import type { DenseRows, UncheckedRows } from "./columns/dense.js";

export type { ColumnMatrix };

/** Group g has the columns `members` from `offsets[g]` up to `offsets[g + 1]`, and the weight `factors[g]`. */
export interface Grouping {
  members: Int32Array;
  offsets: Int32Array;
  factors: Float64Array;
}

/** A checked problem, for any β. The solver changes none of it. */
export interface LassoData {
  X: DenseRows | UncheckedRows | ColumnMatrix;
  targets: Float64Array;
  /** At least 0, and not all 0. Default: all alike. */
  sampleWeights: Float64Array | undefined;
  loss: LossName;
  grouping: Grouping;
  intercept: boolean;
}

/** A dense matrix, which is not copied, or a sparse one by columns. It must have `columns` if they are given. */
export function* readDenseOrSparse(value: unknown, name: string, columns?: number): Task<DenseRows | ColumnMatrix> {
  return isSparse(value) ? readSparse(value, name, columns) : yield* readLargeTable(value, name, { columns });
}

/** `readDenseOrSparse`, for the rows of a fit. */
export function* readInputs(value: unknown, name: string, columns?: number): Task<DenseRows | ColumnMatrix> {
  const X = yield* readDenseOrSparse(value, name, columns);
  checkNotEmpty(name, X.rows, X.columns);
  return X;
}

/**
 * `readInputs`, for rows that are copied only once. Plain arrays are checked as they are copied, since a pass of its own
 * would take a fifth of a tall path's time.
 */
export function* readInputsOnce(value: unknown, name: string): Task<LassoData["X"]> {
  const columns = Array.isArray(value) && Array.isArray(value[0]) ? value[0].length : 0;
  const lists = value as number[][];
  if (columns === 0 || lists.findIndex((row) => !Array.isArray(row) || row.length !== columns) >= 0) {
    return yield* readInputs(value, name);
  }
  return { rows: lists.length, columns, lists, name };
}

/** `groups` are lists of column numbers that hold each column once. Without them, each column is a group. */
export function readGrouping(groups: unknown, groupWeights: unknown, columns: number): Grouping {
  const members = columnRange(0, columns);
  if (groups === undefined) {
    return {
      members,
      offsets: columnRange(0, columns + 1),
      factors: readFactors(groupWeights, "groupWeights", columns),
    };
  }
  if (!Array.isArray(groups)) throw wrongType("groups", groups, "an array of lists of column numbers");
  const owners = new Int32Array(columns).fill(-1);
  const offsets = new Int32Array(groups.length + 1);
  for (let g = 0, at = 0; g < groups.length; g++) {
    for (const [k, column] of readVector(groups[g], `groups[${g}]`).entries()) {
      const place = `groups[${g}][${k}]`;
      if (owners[column] === undefined) throw outOfRange(place, column, `a column number from 0 to ${columns - 1}`);
      if (owners[column] >= 0)
        throw outOfRange(place, column, `each column once, but groups[${owners[column]}] has it`);
      owners[column] = g;
      members[at++] = column;
    }
    offsets[g + 1] = at;
  }
  const missing = owners.indexOf(-1);
  if (missing >= 0) throw new RangeError(`groups leave out column ${missing}; expected each column in one group`);
  return { members, offsets, factors: readFactors(groupWeights, "groupWeights", groups.length) };
}
