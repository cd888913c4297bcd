import { floats, integers } from "./memory.js";
import type { Program, Solution } from "./program.js";

const { abs, max, min, round } = Math;
const INFINITY = Number.POSITIVE_INFINITY;
/** An entry this many binary orders below the largest of both its row and its column is dust, and has no say. */
const DUST_ORDERS = 36;
/** The largest scaled cost is at most 2 to this power, so that its rounding stays below the tolerance. */
const COST_ORDERS = 16;
const MAX_ORDERS = 300;

const word = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));

/** log₂|value| to within 0.09, read from its bits. */
function order(value: number): number {
  word.setFloat64(0, value, true);
  return (word.getInt32(4, true) & 0x7fffffff) / 0x100000 - 1023;
}

/** The power of two nearest to 2^exponent. */
function powerOfTwo(exponent: number): number {
  word.setInt32(0, 0, true);
  word.setInt32(4, (round(max(-MAX_ORDERS, min(MAX_ORDERS, exponent))) + 1023) << 20, true);
  return word.getFloat64(0, true);
}

/** The units in which a program's numbers are near 1. All are powers of two, so nothing is rounded. */
export interface Units {
  /** By variable: the original value of a scaled 1. */
  units: Float64Array;
  /** The original value of a scaled objective of 1. */
  objectiveUnit: number;
}

export interface Scaled extends Units {
  program: Program;
}

/**
 * For each variable, log₂ of its unit: the least-squares fit of log|aᵢⱼ| by rowᵢ − columnⱼ (Curtis and Reid, 1972) in at
 * most `passes` sweeps, after which the largest entry of each column is brought to 1.
 */
function fitOrders({ rows, columns, starts, indices, values }: Program, passes: number, fit: Float64Array): void {
  const entries = starts[columns];
  const orders = floats(entries);
  const sums = floats(rows).fill(-INFINITY);
  const counts = integers(rows);
  let spread = 0;
  for (let k = 0; k < entries; k++) {
    const entryOrder = order(values[k]);
    orders[k] = entryOrder;
    counts[indices[k]]++;
    if (entryOrder > sums[indices[k]]) sums[indices[k]] = entryOrder;
    if (abs(entryOrder) > spread) spread = abs(entryOrder);
  }
  if (spread < 2) return;
  if (2 * spread > DUST_ORDERS) liftDust(starts, indices, columns, orders, sums);

  for (let i = 0; i < rows; i++) sums[i] = 0;
  for (let k = 0; k < entries; k++) sums[indices[k]] += orders[k];
  for (let pass = 0; pass < passes; pass++) {
    let change = 0;
    for (let i = 0; i < rows; i++) {
      const mean = counts[i] > 0 ? sums[i] / counts[i] : 0;
      if (abs(mean - fit[columns + i]) > change) change = abs(mean - fit[columns + i]);
      fit[columns + i] = mean;
      sums[i] = 0;
    }
    if ((pass > 0 && change < 0.5) || pass === passes - 1) break;
    for (let j = 0; j < columns; j++) {
      const first = starts[j];
      const end = starts[j + 1];
      let sum = 0;
      for (let k = first; k < end; k++) sum += fit[columns + indices[k]] - orders[k];
      const mean = sum / (end - first);
      for (let k = first; k < end; k++) sums[indices[k]] += orders[k] + mean;
    }
  }
  for (let j = 0; j < columns; j++) {
    let largest = starts[j] < starts[j + 1] ? -INFINITY : 0;
    for (let k = starts[j], end = starts[j + 1]; k < end; k++) {
      const entryOrder = orders[k] - fit[columns + indices[k]];
      if (entryOrder > largest) largest = entryOrder;
    }
    fit[j] = -largest;
  }
}

/** Overwrites the order of each entry that is dust with the lesser of the largest in its row and in its column. */
function liftDust(
  starts: Int32Array,
  indices: Int32Array,
  columns: number,
  orders: Float64Array,
  rowTops: Float64Array,
) {
  for (let j = 0; j < columns; j++) {
    let top = -INFINITY;
    for (let k = starts[j]; k < starts[j + 1]; k++) top = max(top, orders[k]);
    for (let k = starts[j]; k < starts[j + 1]; k++) {
      const neighbours = min(top, rowTops[indices[k]]);
      if (orders[k] < neighbours - DUST_ORDERS) orders[k] = neighbours;
    }
  }
}

/** The mean order of the scaled bounds that are neither zero nor infinite, if it is negative. */
function boundOrder({ lower, upper }: Program, fit: Float64Array): number {
  let sum = 0;
  let count = 0;
  for (let j = 0; j < fit.length; j++) {
    const bound = lower[j] !== 0 && lower[j] > -INFINITY ? lower[j] : upper[j];
    if (bound === 0 || bound === INFINITY) continue;
    sum += max(order(bound) - fit[j], -60);
    count++;
  }
  return sum < 0 ? sum / count : 0;
}

/** The mean order of the scaled costs that are not zero, raised if the largest is far above it. */
function costOrder({ cost, columns }: Program, units: Float64Array): number {
  let sum = 0;
  let count = 0;
  let largest = -INFINITY;
  for (let j = 0; j < columns; j++) {
    if (cost[j] === 0) continue;
    const entryOrder = order(cost[j] * units[j]);
    sum += entryOrder;
    count++;
    if (entryOrder > largest) largest = entryOrder;
  }
  return count > 0 ? max(sum / count, largest - COST_ORDERS) : 0;
}

/** Scales `program` with at most `passes` sweeps, and drops any bound that comes out beyond `largestBound`. */
export function scale(program: Program, passes: number, largestBound: number): Scaled {
  const { rows, columns, starts, indices } = program;
  const variables = rows + columns;
  const units = floats(variables);
  if (passes > 0) fitOrders(program, passes, units);
  const shift = boundOrder(program, units);
  const lower = floats(variables);
  const upper = floats(variables);
  for (let j = 0; j < variables; j++) {
    const unit = powerOfTwo(units[j] + round(shift));
    units[j] = unit;
    lower[j] = program.lower[j] < -largestBound * unit ? -INFINITY : program.lower[j] / unit;
    upper[j] = program.upper[j] > largestBound * unit ? INFINITY : program.upper[j] / unit;
  }
  const objectiveUnit = powerOfTwo(costOrder(program, units));
  const cost = floats(columns);
  const values = floats(starts[columns]);
  for (let j = 0; j < columns; j++) {
    const unit = units[j];
    cost[j] = (program.cost[j] * unit) / objectiveUnit;
    for (let k = starts[j], end = starts[j + 1]; k < end; k++) {
      values[k] = (program.values[k] * unit) / units[columns + indices[k]];
    }
  }
  return { program: { rows, columns, starts, indices, values, cost, lower, upper }, units, objectiveUnit };
}

/** Overwrites a solution of the scaled program with the same in the original units. */
export function unscale({ status, primal, dual, ray }: Solution, { units, objectiveUnit }: Scaled): void {
  for (let j = 0; j < units.length; j++) {
    primal[j] *= units[j];
    dual[j] *= objectiveUnit / units[j];
    if (ray !== undefined) ray[j] = status === "unbounded" ? ray[j] * units[j] : ray[j] / units[j];
  }
}
