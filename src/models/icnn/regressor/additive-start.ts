/**
 * A regressor starts as a sum of curves, one in each convex column, and pays a penalty for the weights that make
 * columns interact. A few rows can pin down such curves, but not a surface. Dense first weights would also fail where
 * columns are monotone: with one sign, they all point nearly the same way, and the fit would be flat across it.
 */
import type { Random } from "../../../common/random.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { range } from "../../data/rows.js";
import { REGRESSOR } from "../defaults.js";

/** The columns that each unit starts on. Units come in pairs, and have several only if the columns outnumber those. */
function ownColumns(units: number, spreads: Float64Array): number[][] {
  const varying = [...range(0, spreads.length)].filter((column) => spreads[column] > 0);
  const groups = Array.from({ length: Math.min(varying.length, Math.ceil(units / 2)) }, (): number[] => []);
  for (const [place, column] of varying.entries()) groups[place % groups.length].push(column);
  return Array.from({ length: units }, (_, unit) => groups[(unit >> 1) % groups.length] ?? []);
}

/** Each weight's share of the lasso penalty, in a matrix with a row for each unit. */
export function interactionShares(units: number, spreads: Float64Array): () => Float64Array {
  return () => {
    const shares = new Float64Array(units * spreads.length).fill(1);
    const ownShare = REGRESSOR.ownLassoShare(spreads.length);
    for (const [unit, columns] of ownColumns(units, spreads).entries()) {
      for (const column of columns) shares[unit * spreads.length + column] = ownShare;
    }
    return shares;
  };
}

/** Overwrites `Wy`. The two units of a pair face opposite ways, except in a column whose `floor` is 0. */
export function startAdditive(
  Wy: Tensor,
  spreads: Float64Array,
  floor: Tensor | undefined,
  gain: number,
  random: Random,
): void {
  const { data, shape } = Wy;
  data.fill(0);
  for (const [unit, columns] of ownColumns(shape[0], spreads).entries()) {
    for (const [place, column] of columns.entries()) {
      const size = (gain * (0.7 + 0.6 * random.uniform())) / Math.sqrt(columns.length);
      const isReversed = floor?.data[column] !== 0 && (place === 0 ? unit % 2 === 1 : random.uniform() < 0.5);
      data[unit * shape[1] + column] = isReversed ? -size : size;
    }
  }
}
