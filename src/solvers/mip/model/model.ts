import { rowsOf } from "../../lp/builder.js";
import type { SparseRows } from "../../lp/problem/sparse-rows.js";
import type { StandardForm } from "../../lp/problem/standard-form.js";

const { abs, min, round } = Math;

/** A row may be missed by this much, or by this share of its largest entry if that is below 1. */
export const FEASIBILITY = 1e-7;
/** The share of the terms of a sum that rounding can account for. */
export const ROUNDING = 4e-15;
/** A value this close to a whole number is not branched on, unless rounding it turns out to matter. */
export const INTEGRALITY = 1e-6;
/** The unit of some numbers is looked for among the fractions with this denominator: 2⁴·3²·5⁴. */
const DENOMINATOR = 90_000;

export function isWhole(value: number): boolean {
  return abs(value - round(value)) <= ROUNDING * abs(value);
}

/** The largest number of which `unit` (0 at first) and `value` are both multiples; NaN if there is no plain one. */
export function commonUnit(unit: number, value: number): number {
  if (unit > 0 && Number.isInteger(value / unit)) return unit;
  const scaled = abs(value) * DENOMINATOR;
  if (Number.isNaN(unit) || !isWhole(scaled) || scaled > Number.MAX_SAFE_INTEGER) return Number.NaN;
  let a = round(unit * DENOMINATOR);
  for (let b = round(scaled); b > 0; ) [a, b] = [b, a % b];
  return a / DENOMINATOR;
}

/** Minimise `offset` + cost·x over `form`, with whole numbers in some columns, whose bounds are whole too. */
export class MipModel {
  readonly rows: SparseRows;
  readonly integers: Int32Array;

  /** `origins` has each column's number in the caller's program. */
  constructor(
    readonly form: StandardForm,
    readonly isInteger: Uint8Array,
    readonly offset: number,
    readonly origins: Int32Array,
  ) {
    this.rows = rowsOf(form);
    this.integers = origins.map((_, j) => j).filter((j) => isInteger[j] === 1);
  }

  /** cost·x, without the offset. */
  costOf(x: Float64Array): number {
    const { cost, columns } = this.form;
    let sum = 0;
    for (let j = 0; j < columns; j++) sum += cost[j] * x[j];
    return sum;
  }

  /** A number of which cost·x is a multiple at every feasible point, or 0. */
  objectiveStep(): number {
    const { cost, columns } = this.form;
    let step = 0;
    for (let j = 0; j < columns; j++) {
      if (cost[j] !== 0) step = this.isInteger[j] ? commonUnit(step, cost[j]) : Number.NaN;
    }
    return step || 0;
  }

  /** Whether `x` keeps a row to within `tolerance`, in the sense of FEASIBILITY, and the rounding of its terms. */
  keepsRow(row: number, x: Float64Array, tolerance: number): boolean {
    const { starts, indices, values, lower, upper } = this.rows;
    let sum = 0;
    let terms = 0;
    let largest = 0;
    for (let k = starts[row], end = starts[row + 1]; k < end; k++) {
      const term = values[k] * x[indices[k]];
      sum += term;
      terms += abs(term);
      if (abs(values[k]) > largest) largest = abs(values[k]);
    }
    const allowed = tolerance * min(largest, 1) + ROUNDING * terms;
    return sum >= lower[row] - allowed && sum <= upper[row] + allowed;
  }

  keepsRows(x: Float64Array, tolerance: number): boolean {
    for (let i = 0; i < this.rows.count; i++) if (!this.keepsRow(i, x, tolerance)) return false;
    return true;
  }
}
