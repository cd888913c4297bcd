/** Checks the proof in a result of `solveLp` from the definitions. It shares no code with the solver. */
import type { LpResult } from "convexnet";

const { abs, max } = Math;
/** How far a row may be out; and the sign of a dual or the duality gap, relative to its size or to 1. */
const TOLERANCE = 1e-6;
/** A sum that has cancelled to this share of its terms is zero. */
const CANCELLED = 1e-9;
/** The share of its terms by which a sum may be out through rounding alone. */
const ROUNDING = 1e-12;

type Limits = ArrayLike<number | null>;

/** A program with every part given, and `A` as rows or by columns. */
export interface FullProgram {
  sense: "min" | "max";
  c: number[] | Float64Array;
  offset: number;
  A: number[][] | { format: "csc"; shape: number[]; starts: Int32Array; indices: Int32Array; values: Float64Array };
  rowLower: (number | null)[] | Float64Array;
  rowUpper: (number | null)[] | Float64Array;
  colLower: (number | null)[] | Float64Array;
  colUpper: (number | null)[] | Float64Array;
}

/** The non-zeros of `A`. */
export function entriesOf({ A, c }: FullProgram): [row: number, column: number, value: number][] {
  const entries: [number, number, number][] = [];
  for (let j = 0; j < c.length; j++) {
    if (!Array.isArray(A))
      for (let k = A.starts[j]; k < A.starts[j + 1]; k++) entries.push([A.indices[k], j, A.values[k]]);
    else for (const [i, row] of A.entries()) if (row[j] !== 0) entries.push([i, j, row[j]]);
  }
  return entries;
}

/** Sums, each with the total size of its terms. */
interface Sums {
  values: number[];
  terms: number[];
}

/** A·vector, or Aᵀ·vector. */
function product(program: FullProgram, vector: Float64Array, isTransposed: boolean): Sums {
  const length = isTransposed ? program.c.length : program.rowLower.length;
  const sums = { values: new Array(length).fill(0), terms: new Array(length).fill(0) };
  for (const [i, j, value] of entriesOf(program)) {
    const term = value * vector[isTransposed ? i : j];
    sums.values[isTransposed ? j : i] += term;
    sums.terms[isTransposed ? j : i] += abs(term);
  }
  return sums;
}

/** The bound at which `slope`·value is least. */
function cheapest(slope: number, lower: Limits, upper: Limits, k: number): number {
  return slope > 0 ? (lower[k] ?? -Infinity) : (upper[k] ?? Infinity);
}

function* pointFaults(program: FullProgram, { x, rowActivity }: LpResult): Iterable<string> {
  const { rowLower, rowUpper, colLower, colUpper } = program;
  for (const [j, value] of x.entries()) {
    if (!(value >= (colLower[j] ?? -Infinity) && value <= (colUpper[j] ?? Infinity))) yield `x[${j}] is out of bounds`;
  }
  const { values, terms } = product(program, x, false);
  for (const [i, value] of values.entries()) {
    const excess = max((rowLower[i] ?? -Infinity) - value, value - (rowUpper[i] ?? Infinity));
    if (!(excess <= TOLERANCE + ROUNDING * terms[i])) yield `row ${i} is out by ${excess}`;
    if (!(abs(value - rowActivity[i]) <= ROUNDING * terms[i])) yield `rowActivity[${i}] is not A·x`;
  }
}

/** Weak duality: the Lagrangian's least value over the bounds must meet the objective. */
function* optimumFaults(program: FullProgram, result: LpResult): Iterable<string> {
  const { c, offset, rowLower, rowUpper, colLower, colUpper } = program;
  const { x, rowDuals, reducedCosts, objective } = result;
  const sign = program.sense === "max" ? -1 : 1;
  const priced = product(program, rowDuals, true);
  let [value, bound, size] = [offset, offset, abs(offset)];
  for (const [j, cost] of c.entries()) {
    const reduced = cost - priced.values[j];
    const allowed = TOLERANCE * max(1, abs(cost)) + ROUNDING * priced.terms[j];
    if (!(abs(reduced - reducedCosts[j]) <= allowed)) yield `reducedCosts[${j}] is not c − Aᵀy`;
    value += cost * x[j];
    bound += reduced * (abs(reduced) <= allowed ? x[j] : cheapest(sign * reduced, colLower, colUpper, j));
    size += (abs(cost) + priced.terms[j]) * abs(x[j]);
  }
  for (const [i, dual] of rowDuals.entries())
    if (dual !== 0) bound += dual * cheapest(sign * dual, rowLower, rowUpper, i);
  if (!(abs(value - objective) <= ROUNDING * size)) yield `the objective is ${objective}, but c·x + offset is ${value}`;
  if (!(abs(value - bound) <= TOLERANCE * max(1, abs(value)) + ROUNDING * size)) {
    yield `the objective is ${value}, but the duals prove only ${bound}`;
  }
}

function* unboundedFaults(program: FullProgram, ray: Float64Array): Iterable<string> {
  const { c, rowLower, rowUpper, colLower, colUpper } = program;
  const slope = ray.reduce((sum, rate, j) => sum + rate * c[j], 0);
  if (!(program.sense === "max" ? slope > 0 : slope < 0)) yield "the ray does not improve the objective";
  for (const [j, rate] of ray.entries()) {
    if (rate !== 0 && Number.isFinite(cheapest(-rate, colLower, colUpper, j))) yield `column ${j} stops the ray`;
  }
  const { values, terms } = product(program, ray, false);
  for (const [i, rate] of values.entries()) {
    const isZero = abs(rate) <= CANCELLED * terms[i];
    if (!isZero && Number.isFinite(cheapest(-rate, rowLower, rowUpper, i))) yield `row ${i} stops the ray`;
  }
}

/** Farkas's lemma: yᵀr − yᵀA·x must be positive wherever r and x are within their bounds. */
function* infeasibleFaults(program: FullProgram, y: Float64Array): Iterable<string> {
  const { rowLower, rowUpper, colLower, colUpper } = program;
  const { values, terms } = product(program, y, true);
  let least = y.reduce((sum, rate, i) => (rate === 0 ? sum : sum + rate * cheapest(rate, rowLower, rowUpper, i)), 0);
  for (const [j, rate] of values.entries()) {
    if (abs(rate) > CANCELLED * terms[j]) least -= rate * cheapest(-rate, colLower, colUpper, j);
  }
  if (!(least > 0)) yield `the multipliers leave a margin of ${least}`;
}

function crosses(lower: Limits, upper: Limits): boolean {
  return Array.from(lower).some((bound, k) => (bound ?? -Infinity) > (upper[k] ?? Infinity));
}

/** What keeps `result` from proving its status for `program`; nothing, if it does. */
export function proofFaults(program: FullProgram, result: LpResult): string[] {
  const { status, ray } = result;
  if (status === "optimal") return [...pointFaults(program, result), ...optimumFaults(program, result)];
  if (status === "unbounded" && ray) return [...pointFaults(program, result), ...unboundedFaults(program, ray)];
  if (status === "infeasible" && ray) return [...infeasibleFaults(program, ray)];
  const isCrossed = crosses(program.rowLower, program.rowUpper) || crosses(program.colLower, program.colUpper);
  return status === "infeasible" && isCrossed ? [] : [`"${status}" comes with no proof`];
}
