/**
 * The checks that stand between a solution and its status. They use the program as the caller gave it, and take from a
 * solution only x, y or the ray: the row activities and reduced costs are recomputed here.
 *
 * A violation is measured against the number it violates, or against 1 if that is smaller. Where the program's own
 * units are below 1 (a row written in nanograms), they take the place of 1. Rounding is allowed for on top.
 */

import { BASIC } from "../core/codes.js";
import { floats } from "../core/memory.js";
import type { Solution, StandardForm } from "../problem/standard-form.js";
import type { Units } from "./scaling.js";

const { abs, max, min } = Math;
const INFINITY = Number.POSITIVE_INFINITY;
/** The share of the terms of a sum that rounding, in the sum and in the solve behind it, can account for. */
const ROUNDING = 1e-13;
/** An entry of a ray counts as zero if it has cancelled to this share of its terms. */
const CANCELLED = 1e-9;
/** A bound this many times as far away as a variable's size can carry no dual value, as if it were infinite. */
const FAR = 1e6;
/** A ray's entries this far below its largest, in scaled units, may be noise. Ever more go, until the ray holds. */
const RAY_NOISE = [1e-15, 1e-13, 1e-11, 1e-9, 1e-7];

/** Overwrites the rows' part of `vector` with A times the columns' part. Returns the sum of |terms| of each row. */
function multiply({ rows, columns, starts, indices, values }: StandardForm, vector: Float64Array): Float64Array {
  const terms = floats(rows);
  for (let i = 0; i < rows; i++) vector[columns + i] = 0;
  for (let j = 0; j < columns; j++) {
    const value = vector[j];
    if (value === 0) continue;
    for (let k = starts[j], end = starts[j + 1]; k < end; k++) {
      vector[columns + indices[k]] += values[k] * value;
      terms[indices[k]] += abs(values[k] * value);
    }
  }
  return terms;
}

/** Overwrites the columns' part of `vector` with costWeight·c − Aᵀ·(the rows' part). Returns each sum of |terms|. */
function price({ columns, starts, indices, values, cost }: StandardForm, costWeight: number, vector: Float64Array) {
  const terms = floats(columns);
  for (let j = 0; j < columns; j++) {
    let sum = costWeight * cost[j];
    let size = abs(sum);
    for (let k = starts[j], end = starts[j + 1]; k < end; k++) {
      const term = values[k] * vector[columns + indices[k]];
      sum -= term;
      size += abs(term);
    }
    vector[j] = sum;
    terms[j] = size;
  }
  return terms;
}

/** How far a column must move to rival the terms of one of its rows: its scale at this point, whatever its unit. */
function reach({ starts, indices, values }: StandardForm, column: number, rowTerms: Float64Array): number {
  let least = INFINITY;
  for (let k = starts[column]; k < starts[column + 1]; k++) {
    if (rowTerms[indices[k]] > 0) least = min(least, rowTerms[indices[k]] / abs(values[k]));
  }
  return least < INFINITY ? least : 0;
}

/** Whether the point is feasible, and whether it and the duals are optimal. Completes both in place. */
function checkPoint(program: StandardForm, { units, objectiveUnit }: Units, solution: Solution, tolerance: number) {
  const { rows, columns, cost, lower, upper } = program;
  const { primal, dual, basis } = solution;
  let objective = 0;
  for (let j = 0; j < columns; j++) {
    primal[j] = min(max(primal[j] || 0, lower[j]), upper[j]);
    objective += cost[j] * primal[j];
  }
  const rowTerms = multiply(program, primal);
  for (let j = columns; j < columns + rows; j++) {
    if (abs(primal[j] - (dual[j] > 0 ? lower[j] : upper[j])) > FAR * (units[j] + abs(primal[j]))) dual[j] = 0;
  }
  const columnTerms = price(program, 1, dual);

  let isFeasible = abs(objective) < INFINITY;
  let isDualFeasible = true;
  let gap = 0;
  let gapRounding = 0;
  for (let j = 0; j < columns + rows; j++) {
    const value = primal[j];
    const rounding = ROUNDING * (j < columns ? abs(value) : rowTerms[j - columns]);
    const allowed = tolerance * max(min(units[j], 1), abs(value)) + rounding;
    if (!(value >= lower[j] - allowed && value <= upper[j] + allowed)) isFeasible = false;
    if (dual[j] === 0) continue;

    const distance = abs(value - (dual[j] > 0 ? lower[j] : upper[j]));
    if (j < columns && (basis[j] === BASIC || distance > 0)) {
      const noise = ROUNDING * columnTerms[j];
      if (!(abs(dual[j]) <= tolerance * max(min(objectiveUnit / units[j], 1), abs(cost[j])) + noise)) {
        isDualFeasible = false;
      }
      const isFar = distance > FAR * (units[j] + abs(primal[j]));
      if (isFar && abs(dual[j]) > noise) gap += abs(dual[j]) * reach(program, j, rowTerms);
      if (isFar || basis[j] === BASIC || abs(dual[j]) <= noise) dual[j] = 0;
    }
    if (dual[j] !== 0) gap += abs(dual[j]) * distance;
    gapRounding += abs(dual[j]) * rounding;
  }
  const isClosed = gap <= tolerance * max(abs(objective), min(objectiveUnit, 1)) + gapRounding;

  return { isFeasible, isOptimal: isFeasible && isDualFeasible && isClosed };
}

/** Whether yᵀr > yᵀA·x for all x and r within their bounds. Completes the ray in place. */
function provesInfeasible(program: StandardForm, ray: Float64Array): boolean {
  const { rows, columns, lower, upper } = program;
  for (let j = columns; j < columns + rows; j++) {
    if (ray[j] > 0 ? lower[j] === -INFINITY : upper[j] === INFINITY) ray[j] = 0;
  }
  const terms = price(program, 0, ray);
  let margin = 0;
  let size = 0;
  for (let j = 0; j < columns + rows; j++) {
    const bound = ray[j] > 0 ? lower[j] : upper[j];
    const share = abs(bound) === INFINITY ? CANCELLED : ROUNDING;
    if (abs(ray[j]) <= (j < columns ? share * terms[j] : 0)) continue;
    margin += ray[j] * bound;
    size += abs(bound) * (j < columns ? terms[j] : abs(ray[j]));
  }
  return margin > 4 * Number.EPSILON * size;
}

/** Whether the ray lowers the cost and meets no bound. Completes it in place. */
function provesUnbounded(program: StandardForm, ray: Float64Array): boolean {
  const { rows, columns, cost, lower, upper } = program;
  const isBlocked = (j: number) => (ray[j] > 0 ? upper[j] < INFINITY : lower[j] > -INFINITY);
  let slope = 0;
  let size = 0;
  for (let j = 0; j < columns; j++) {
    if (isBlocked(j)) ray[j] = 0;
    slope += cost[j] * ray[j];
    size += abs(cost[j] * ray[j]);
  }
  const terms = multiply(program, ray);
  for (let j = columns; j < columns + rows; j++) {
    if (isBlocked(j) && !(abs(ray[j]) <= CANCELLED * terms[j - columns])) return false;
  }
  return slope < -ROUNDING * size;
}

/** Whether the ray proves its status. In place, drops its noise and brings its largest entry to 1. */
function checkRay(program: StandardForm, { units }: Units, ray: Float64Array, isFarkas: boolean): boolean {
  const first = isFarkas ? program.columns : 0;
  const end = isFarkas ? ray.length : program.columns;
  const scaledSize = (j: number) => abs(isFarkas ? ray[j] * units[j] : ray[j] / units[j]);
  let largest = 0;
  let largestScaled = 0;
  for (let j = first; j < end; j++) largest = max(largest, abs(ray[j]));
  for (let j = first; j < end; j++) {
    ray[j] /= largest;
    largestScaled = max(largestScaled, scaledSize(j));
  }
  return RAY_NOISE.some((noise) => {
    for (let j = first; j < end; j++) if (scaledSize(j) < noise * largestScaled) ray[j] = 0;
    return isFarkas ? provesInfeasible(program, ray) : provesUnbounded(program, ray);
  });
}

/** Whether `solution` proves its status. Moves x into its bounds and recomputes what follows from x and y, in place. */
export function certify(program: StandardForm, units: Units, solution: Solution, tolerance: number): boolean {
  const { isFeasible, isOptimal } = checkPoint(program, units, solution, tolerance);
  const { status, ray } = solution;
  if (ray === undefined) return status === "optimal" && isOptimal;
  return status === "infeasible"
    ? checkRay(program, units, ray, true)
    : isFeasible && checkRay(program, units, ray, false);
}
