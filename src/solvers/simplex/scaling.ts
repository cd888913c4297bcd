import { floats, integers } from "./memory.js";
import type { Program, Solution } from "./program.js";

const { abs, max, min, round } = Math;
const INFINITY = Number.POSITIVE_INFINITY;
/** An entry this many binary orders below the largest of both its row and its column is dust, and has no say. */
const DUST_ORDERS = 40;
/** The largest scaled cost is at most 2 to this power, so that its rounding stays below the tolerance. */
const COST_ORDERS = 16;
/** The sweeps end once the rows move little. The more were needed, or allowed, the less counts as little. */
const SETTLED = 40;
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

/** The entries' orders, with −Infinity for dust; or nothing if all entries are near 1 already. */
function entryOrders({ rows, columns, starts, indices, values }: Program): Float64Array | undefined {
  const orders = floats(starts[columns]);
  let spread = 0;
  for (let k = 0; k < orders.length; k++) {
    orders[k] = order(values[k]);
    if (abs(orders[k]) > spread) spread = abs(orders[k]);
  }
  if (2 * spread <= DUST_ORDERS) return spread < 2 ? undefined : orders;
  const rowTops = floats(rows).fill(-INFINITY);
  for (let k = 0; k < orders.length; k++) rowTops[indices[k]] = max(rowTops[indices[k]], orders[k]);
  for (let j = 0; j < columns; j++) {
    let top = -INFINITY;
    for (let k = starts[j]; k < starts[j + 1]; k++) top = max(top, orders[k]);
    for (let k = starts[j]; k < starts[j + 1]; k++) {
      if (orders[k] < min(top, rowTops[indices[k]]) - DUST_ORDERS) orders[k] = -INFINITY;
    }
  }
  return orders;
}

/**
 * For each variable, log₂ of its unit: the least-squares fit of log|aᵢⱼ| by rowᵢ − columnⱼ (Curtis and Reid, 1972) in at
 * most `passes` sweeps, after which the largest entry of each column is brought to 1.
 */
function fitOrders(program: Program, passes: number, fit: Float64Array): void {
  const { rows, columns, starts, indices } = program;
  const orders = entryOrders(program);
  if (orders === undefined) return;
  const sums = floats(rows);
  const counts = integers(rows);
  for (let k = 0; k < orders.length; k++) {
    if (orders[k] === -INFINITY) continue;
    sums[indices[k]] += orders[k];
    counts[indices[k]]++;
  }
  for (let pass = 1; ; pass++) {
    let change = 0;
    for (let i = 0; i < rows; i++) {
      const mean = counts[i] > 0 ? sums[i] / counts[i] : 0;
      change += abs(mean - fit[columns + i]);
      fit[columns + i] = mean;
    }
    if (passes * pass * pass * change <= SETTLED * rows || pass === passes) break;
    for (let j = 0; j < columns; j++) {
      const first = starts[j];
      const end = starts[j + 1];
      let sum = 0;
      let count = 0;
      for (let k = first; k < end; k++) {
        if (orders[k] === -INFINITY) continue;
        sum += fit[columns + indices[k]] - orders[k];
        count++;
      }
      const step = sum / count - fit[j];
      fit[j] += step;
      for (let k = first; k < end; k++) if (orders[k] > -INFINITY) sums[indices[k]] += step;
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
