/** The weights that a network has: their names and shapes, their constraints, and how they start. */
import * as v from "valibot";
import type { Random } from "../../common/random.js";
import type { Task } from "../../common/task.js";
import { allocateOwned } from "../../tensor/memory/arena.js";
import { sizeOf } from "../../tensor/shape.js";
import type { Tensor } from "../../tensor/tensor.js";
import { storedTensor } from "../state-schemas.js";
import { mapValues, type Weights } from "./loop.js";

/** One tensor of weights. */
export interface Part {
  shape: number[];
  /** The size of a typical entry, to which the steps are in proportion. */
  size: number;
  /** The first entries are uniform, with this mean and deviation. Both default to 0. */
  mean?: number;
  deviation?: number;
  /** The share of the first entries that are drawn. The others are 0. Default 1. */
  density?: number;
  /** The spread of the input that each column reads. A column whose input is constant starts at zero and stays there. */
  spreads?: Float64Array;
  /** The least value of every entry, or of each column's. */
  floor?: number | Tensor;
  /** Its share of a chosen ridge penalty, and each entry's share of a chosen lasso penalty. Default: none. */
  ridge?: number;
  lasso?: () => Float64Array;
}

export type Blueprint = Record<string, Part>;

/** Training holds four or five numbers for each weight, so this many take some 4 GB. */
const MAX_WEIGHTS = 100_000_000;
const DRAWS_PER_YIELD = 100_000;

/** Weights that read inputs with the given spreads, and whose outputs start with a deviation of `gain`. */
export function reading(units: number, spreads: Float64Array, gain: number): Part {
  const size = gain / Math.sqrt(spreads.reduce((total, spread) => total + spread * spread, 0) || 1);
  return { shape: [units, spreads.length], size, deviation: size, spreads, ridge: 1 };
}

/** The same weights, under the lasso penalty, which can cut a useless column off from each unit. */
export function selecting(part: Part): Part {
  return { ...part, lasso: () => alike(sizeOf(part.shape)) };
}

/** The spreads of `count` inputs that are all alike. */
export function alike(count: number, spread = 1): Float64Array {
  return new Float64Array(count).fill(spread);
}

export function countWeights(blueprint: Blueprint): number {
  return Object.values(blueprint).reduce((total, { shape }) => total + sizeOf(shape), 0);
}

/** Random first weights. */
export function* drawWeights(blueprint: Blueprint, random: Random): Task<Weights> {
  const count = countWeights(blueprint);
  if (count > MAX_WEIGHTS) {
    throw new RangeError(`options.hidden gives a network of ${count} weights; expected at most ${MAX_WEIGHTS}`);
  }
  const weights = mapValues(blueprint, ({ shape }) => allocateOwned(shape));
  for (const [name, part] of Object.entries(blueprint)) {
    for (let start = 0; start < weights[name].size; start += DRAWS_PER_YIELD) {
      draw(weights[name].data, start, part, random);
      yield;
    }
  }
  return weights;
}

function draw(data: Float64Array, start: number, part: Part, random: Random): void {
  const { shape, mean = 0, deviation = 0, density = 1, spreads } = part;
  const width = Math.sqrt(12) * deviation;
  const columns = shape[shape.length - 1];
  for (let i = start, end = Math.min(data.length, start + DRAWS_PER_YIELD); i < end; i++) {
    if (density < 1 && random.uniform() >= density) continue;
    const value = mean + width * (random.uniform() - 0.5);
    if (spreads?.[i % columns] !== 0) data[i] = value < floorAt(part, i) ? -value : value;
  }
}

function floorAt({ floor = Number.NEGATIVE_INFINITY }: Part, index: number): number {
  return typeof floor === "number" ? floor : floor.data[index % floor.size];
}

/** The schema of stored weights, which must have the blueprint's shapes and keep its floors. */
export function storedWeights(blueprint: Blueprint): v.GenericSchema {
  const partSchema = (part: Part): v.GenericSchema => {
    const keepsFloor = ({ data }: Tensor): boolean => data.every((value, i) => value >= floorAt(part, i));
    return v.pipe(storedTensor(...part.shape), v.check(keepsFloor, "no negative entry"));
  };
  return v.strictObject(mapValues(blueprint, partSchema));
}
