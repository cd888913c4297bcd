import type { Task } from "../../../common/task.js";

/** The numbers of some columns. */
export type ColumnList = ArrayLike<number>;

/** A vector with an entry for each row, which one column at a time reads and changes. */
export interface Residual {
  /** xⱼ·vector. */
  dot(column: number): number;
  /** vector ← vector + factor·(weights ∘ xⱼ). Returns xⱼ·vector as it was before. */
  add(column: number, factor: number): number;
}

/** A matrix that is stored by columns, dense or sparse. */
export interface Columns {
  readonly rows: number;
  readonly count: number;
  /** What a product with one column costs, in multiply-adds of the dense kernels. */
  cost(column: number): number;
  /** What `gram` costs for all of `list`, in the same unit. */
  gramCost(list: ColumnList): number;
  /** Whether a column stores every row, so that `subtract` may change it. */
  isFull(column: number): boolean;
  /** The stored entries of the columns from `first` up to `end`, which may be changed in place. */
  entries(first: number, end: number): Float64Array;
  /** outₖ ← x_listₖ·vector. */
  dots(list: ColumnList, vector: Float64Array, out: Float64Array): void;
  /** out ← Σ factorsₖ·x_listₖ. */
  combine(list: ColumnList, factors: ArrayLike<number>, out: Float64Array): void;
  /** outₖ ← Σ weightsᵢ·x_listₖ,ᵢ². */
  squares(list: ColumnList, weights: Float64Array, out: Float64Array): void;
  /** x_listₖ ← x_listₖ − factorsₖ·vector, for full columns. */
  subtract(list: ColumnList, factors: ArrayLike<number>, vector: Float64Array): void;
  /**
   * Writes the rows and columns from `first` on of Xᵀ·diag(weights)·X, for the listed columns X, into a symmetric
   * matrix with `step` entries between its rows.
   */
  gram(list: ColumnList, first: number, weights: Float64Array, out: Float64Array, step: number): Task<void>;
  /** A copy of `start`, valid until the next call of any other method. */
  residual(start: Float64Array, weights: Float64Array): Residual;
  /** Writes `count` entries of a column from `firstRow` on, each times its row's scale, into `out` from `at` on. */
  write(column: number, firstRow: number, count: number, scales: Float64Array, out: Float64Array, at: number): void;
}

/** In an order of the caller's columns, this stands for the intercept's column of ones, which comes first. */
export const ONES = -1;

export function costOf(columns: Columns, list: ColumnList): number {
  let cost = 0;
  for (let k = 0; k < list.length; k++) cost += columns.cost(list[k]);
  return cost;
}

/** The numbers from `first` up to `end`. */
export function columnRange(first: number, end: number): Int32Array {
  const list = new Int32Array(end - first);
  for (let k = 0; k < list.length; k++) list[k] = first + k;
  return list;
}
