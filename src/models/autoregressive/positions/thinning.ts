/**
 * Most entries of an image are as plain as the paper around them, and teach little. Training passes over such entries
 * at random and weighs up the rest, so that the gradient's mean stays the same. A table of counts is the pilot that
 * tells which they are, as in local case-control sampling (Fithian and Hastie, 2014).
 */
import type { Task } from "../../../common/task.js";
import type { Bits } from "./bits.js";

/** The pilot reads this many neighbours, the place, and at most so many entries. */
const NEIGHBOURS = 4;
const MAX_COUNTED = 2 ** 22;
/** An entry that the pilot misses by this much is always kept. Below, its chance falls with the root of the miss. */
const SURE_MISS = 0.1;
const LEAST_CHANCE = 0.02;

/** The chance of being kept, for the entry in a cell at a place. */
export type Chances = (cell: number, place: number) => number;

export function* chancesOfKeeping(bits: Bits): Task<Chances> {
  const { cells, layout, length } = bits;
  const lags = layout.nearestLags.slice(0, NEIGHBOURS);
  const keyOf = (cell: number, place: number): number => {
    let key = place;
    for (let j = 0; j < lags.length; j++) key = 2 * key + cells[cell - lags[j]];
    return 2 * key + cells[cell];
  };
  const counts = new Float64Array(length << (lags.length + 1)).fill(0.5);
  const step = Math.ceil((bits.count * length) / MAX_COUNTED);
  for (let sequence = 0, done = 0; sequence < bits.count; sequence += step) {
    for (let place = 0; place < length; place++) counts[keyOf(bits.cellOf(sequence, place), place)]++;
    if (++done % 256 === 0) yield;
  }
  const chances = counts.map((count, key) => {
    const miss = counts[key ^ 1] / (count + counts[key ^ 1]);
    return Math.min(1, Math.max(LEAST_CHANCE, Math.sqrt(miss / SURE_MISS)));
  });
  return (cell, place) => chances[keyOf(cell, place)];
}
