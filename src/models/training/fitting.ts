/** What the four models do alike in a fit: their options, their inputs, and their use of the training loop. */
import * as v from "valibot";
import { mul } from "../../autodiff/elementwise.js";
import type { OptimizerName } from "../../autodiff/rules.js";
import { checkNotEmpty } from "../../common/errors.js";
import { nonNegativeNumber, numberWhere, wholeNumber } from "../../common/options.js";
import type { Random } from "../../common/random.js";
import type { Task } from "../../common/task.js";
import { readLargeTable, type Table } from "../../tensor/arguments.js";
import { allocate } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";
import type { FitProgress } from "../model.js";
import { type Blueprint, drawWeights } from "./blueprint.js";
import {
  mapValues,
  type TrainingJob,
  type TrainingOptions,
  train,
  trainingOptionEntries,
  type Weights,
  warmUpThenDecay,
} from "./loop.js";

/** The options of `IcnnClassifier`, `IcnnRegressor`, `IcnnMultiLabel` and `MlpClassifier`. */
export interface NetworkOptions extends TrainingOptions {
  /** The number of units in each hidden layer. */
  hidden?: readonly number[];
  /** The weight decay λ: the loss is the mean over the rows, plus λ/2 times the sum of the squared weights. Default 0. */
  lambda?: number;
}

/** `Options`, once the named ones and those of every network have got their defaults. */
export type Settled<Options extends NetworkOptions, Name extends keyof Options = never> = Options &
  Required<Pick<Options, "hidden" | "lambda" | "seed" | Name>>;

const MAX_DEPTH = 100;
const MAX_UNITS = 100_000;

/** The schemas of `NetworkOptions`, to spread into a model's own. */
export function networkOptionEntries(hidden: number[]) {
  const widths = v.pipe(
    v.array(wholeNumber(1, MAX_UNITS), "an array with the number of units in each hidden layer"),
    v.check(({ length }) => length >= 1 && length <= MAX_DEPTH, `from 1 to ${MAX_DEPTH} layers`),
  );
  return { ...trainingOptionEntries(), hidden: v.optional(widths, hidden), lambda: v.optional(nonNegativeNumber(), 0) };
}

export function dropoutOption() {
  return v.optional(numberWhere((share) => share >= 0 && share < 1, "a number from 0 to below 1"));
}

/** Rows to learn from or to score: at least one, with at least one column. */
export function* readExamples(X: unknown, name: string, columns?: number): Task<Table> {
  const table = yield* readLargeTable(X, name, { columns });
  checkNotEmpty(name, table.rows, table.columns);
  return table;
}

/** Up to this many columns make a table, in which each may matter. More are like pixels or words. */
export const FEW_COLUMNS = 64;

/** None for few columns; then it rises with them, to `most` at 32 times as many. */
export function usualDropout(columns: number, most: number): number {
  return most * Math.min(Math.max(Math.log2(columns / FEW_COLUMNS) / 5, 0), 1);
}

/** How many different masks a dropout draws from. */
const MASKS = 8192;

/** Sets a random share of a matrix's entries to zero, and scales up the rest to keep the mean. */
export function dropout(share: number, columns: number, random: Random): (matrix: Tensor) => Tensor {
  if (share === 0) return (matrix) => matrix;
  // Each row's mask is a window on one long random sequence, which spares a draw for each entry.
  const sequence = new Float64Array(MASKS + columns).map(() => (random.uniform() < share ? 0 : 1 / (1 - share)));
  return (matrix) => {
    const mask = allocate(matrix.shape);
    for (let at = 0; at < mask.size; at += columns) {
      const start = random.integer(MASKS);
      mask.data.set(sequence.subarray(start, start + columns), at);
    }
    return mul(matrix, mask);
  };
}

/** What a model gives to `fitWeights`. */
export interface Fit extends Pick<TrainingJob<string>, "rows" | "rowCost" | "random" | "loss" | "validate"> {
  blueprint: Blueprint;
  /** The weights to go on from. Default: random ones. */
  previous: Weights | undefined;
  /** About how many steps the default number of epochs comes to, and the most epochs that it may be. */
  steps: number;
  maxEpochs: number;
}

const LEARNING_RATES: Record<OptimizerName, number> = { adam: 0.002, adagrad: 0.02, sgd: 0.02 };
/** Weights of this size move at the learning rate itself. */
const REFERENCE_SIZE = 0.05;
const MIN_EPOCHS = 4;
const USUAL_BATCH = 50;
/** With few rows and few epochs, the default batch shrinks to leave this many steps. */
const MIN_STEPS = 500;

function clamp(value: number, lower: number, upper: number): number {
  return Math.min(Math.max(Math.round(value), lower), upper);
}

/** Adam and AdaGrad move each tensor in proportion to its size. SGD only holds back those that are small. */
function rateFor(optimizer: OptimizerName, size: number): number {
  return optimizer === "sgd" ? Math.min(size / REFERENCE_SIZE, 1) ** 2 : size / REFERENCE_SIZE;
}

/** Trains a network, with the defaults that follow from the size of the data. */
export function* fitWeights(options: Settled<NetworkOptions>, fit: Fit): Task<Weights, FitProgress> {
  const { blueprint, rows, random } = fit;
  const { optimizer = "adam", learningRate = LEARNING_RATES[optimizer], lambda } = options;
  const batchSize =
    options.batchSize ?? clamp((rows * (options.epochs ?? Number.POSITIVE_INFINITY)) / MIN_STEPS, 2, USUAL_BATCH);
  const epochs = options.epochs ?? clamp(fit.steps / Math.ceil(rows / batchSize), MIN_EPOCHS, fit.maxEpochs);

  const initial = fit.previous ?? (yield* drawWeights(blueprint, random));
  const parameters = mapValues(blueprint, ({ size, floor }, name) => ({
    initial: initial[name],
    rate: rateFor(optimizer, size),
    decay: lambda,
    floor,
  }));
  return yield* train({ ...fit, parameters, epochs, batchSize, optimizer, learningRate, schedule: warmUpThenDecay });
}
