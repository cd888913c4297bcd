/** Free-running continuations of a sequence, in which each entry is drawn given the ones that were drawn before it. */

import type { Random } from "../../common/random.js";
import { notBinary } from "../../solvers/proximal/problem.js";
import { readVector } from "../../tensor/arguments.js";
import { type Encoding, encode } from "./pieces.js";
import type { Predictor } from "./predictor.js";

const { floor, max, min } = Math;

/** The most entries, over all paths, that one call draws: 1 GiB. */
const MAX_ENTRIES = 2 ** 27;
/** Paths run side by side in groups of about this many cells. */
const GROUP_CELLS = 2 ** 18;

/** The entries that paths go on from. */
export function readPrefix(value: unknown, name: string, { loss }: Encoding): Float64Array {
  const prefix = readVector(value, name);
  const bad = loss === "logistic" ? prefix.findIndex((entry) => entry !== 0 && entry !== 1) : -1;
  if (bad >= 0) throw notBinary(`${name}[${bad}]`, prefix[bad]);
  return prefix;
}

export function checkPathSize(name: string, entries: number): number {
  if (entries <= MAX_ENTRIES) return entries;
  throw new RangeError(`${name} is ${entries}; expected at most ${MAX_ENTRIES}`);
}

export interface PathRequest {
  prefix: Float64Array;
  paths: number;
  steps: number;
  random: Random;
  /** Gets each new entry, and the mean that it was drawn about, in the caller's units. */
  visit(path: number, step: number, value: number, mean: number): void;
}

export function drawPaths(
  encoding: Encoding,
  predictor: Predictor,
  { prefix, paths, steps, random, visit }: PathRequest,
): void {
  const { layout, scaling } = encoding;
  const [center, scale] = [scaling.center[0], scaling.scale[0]];
  // Whole lines that no window reaches are left out.
  const recent = prefix.subarray(layout.width * floor(max(0, prefix.length - layout.reach) / layout.width));
  const span = layout.cellOf(recent.length + steps);
  const group = min(paths, max(1, floor(GROUP_CELLS / span)));
  const cells = new Float64Array(group * span);
  const known = Int32Array.from(recent, (_, entry) => layout.cellOf(entry));
  encode(encoding, recent, { cells, places: known, count: known.length });
  for (let path = 1; path < group; path++) cells.copyWithin(path * span, 0, layout.cellOf(recent.length));

  const places = new Int32Array(group);
  for (let first = 0; first < paths; first += group) {
    const windows = { cells, places, count: min(group, paths - first) };
    for (let step = 0; step < steps; step++) {
      const cell = layout.cellOf(recent.length + step);
      for (let i = 0; i < windows.count; i++) places[i] = i * span + cell;
      predictor.look(windows);
      for (let i = 0; i < windows.count; i++) {
        cells[places[i]] = predictor.draw(i, random);
        visit(first + i, step, center + scale * cells[places[i]], center + scale * predictor.mean(i));
      }
    }
  }
}

/** The quantile of sorted values, interpolated between the two nearest. */
export function quantileOf(sorted: Float64Array, level: number): number {
  const rank = level * (sorted.length - 1);
  const below = floor(rank);
  return sorted[below] + (rank - below) * (sorted[min(below + 1, sorted.length - 1)] - sorted[below]);
}
