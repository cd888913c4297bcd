/** The mini-batch training loop that all models share. */
import * as v from "valibot";
import { add, maximum, mul } from "../../autodiff/elementwise.js";
import { valueAndGrad } from "../../autodiff/grad.js";
import { sum } from "../../autodiff/reductions.js";
import { METHODS, type OptimizerName, Stepper } from "../../autodiff/rules.js";
import { positiveNumber, seedOption, wholeNumber } from "../../common/options.js";
import type { Random } from "../../common/random.js";
import type { Task } from "../../common/task.js";
import { copyInto, keep } from "../../tensor/compute/elementwise.js";
import { scoped, Workspace } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";
import type { FitProgress } from "../model.js";

/** The options of every model that is trained by gradient steps. Each model's page gives the defaults. */
export interface TrainingOptions {
  /** The number of passes over the data. */
  epochs?: number;
  /** The number of rows in each step. */
  batchSize?: number;
  /** `"sgd"`, `"adagrad"` or `"adam"`. */
  optimizer?: OptimizerName;
  /** The step size, at the peak of its schedule. */
  learningRate?: number;
  /** Fixes the first weights and the order of the rows. Default 0. */
  seed?: number;
}

/** The schemas of `TrainingOptions`, to spread into a model's own `v.strictObject`. */
export function trainingOptionEntries() {
  return {
    epochs: v.optional(wholeNumber(1)),
    batchSize: v.optional(wholeNumber(1)),
    optimizer: v.optional(v.picklist(["sgd", "adagrad", "adam"])),
    learningRate: v.optional(positiveNumber()),
    seed: seedOption(),
  };
}

/** A tensor to train, and how its steps differ from the others'. */
export interface Parameter {
  /** The first value. It is not changed. */
  initial: Tensor;
  /** A factor on the learning rate. Default 1. */
  rate?: number;
  /** λ, where λ times the tensor is added to its gradient. Default 0. */
  decay?: number;
  /** The strength of a penalty on the size of each entry. Default: none. */
  lasso?: Float64Array;
  /** Each step ends with the projection onto this lower bound: a number, or a tensor that broadcasts. Default: none. */
  floor?: number | Tensor;
}

export type Weights<Name extends string = string> = Record<Name, Tensor>;

export interface TrainingJob<Name extends string> {
  parameters: Record<Name, Parameter>;
  /** The number of training rows. */
  rows: number;
  /** How many times more a row's loss costs than a plain pass through the weights. Default 1. */
  rowCost?: number;
  /** It may have a fraction. */
  epochs: number;
  batchSize: number;
  optimizer: OptimizerName;
  learningRate: number;
  /** A factor on the learning rate, from the share of the steps that is done. Default: constant. */
  schedule?: (fraction: number) => number;
  /** Shuffles the rows. */
  random: Random;
  /**
   * The mean loss over the rows `batch`, written in ops. It runs in a scope, so none of its tensors outlives the step.
   * Wrap what needs no gradient in `untraced`.
   */
  loss: (weights: Weights<Name>, batch: Int32Array, fraction: number) => Tensor;
  /** The score on held-out data. `weights` is live: read it, and keep none of it. */
  validate?: (weights: Weights<Name>) => Task<number>;
  /** Asked after each step, with the share of the steps that is done. True ends the run, with these (live) weights. */
  shouldStop?: (weights: Weights<Name>, fraction: number) => Task<boolean>;
}

/** How many times a fit scores its validation data: enough to draw a curve. */
const VALIDATIONS = 20;
/** A loss this many times above where it began has diverged, even if it is still finite. */
const DIVERGED_RATIO = 1e6;
/** A batch is worked through in pieces whose rows times weights stay below this, which takes some 30 ms. */
const PIECE_WORK = 8e7;
const MIN_PIECE_ROWS = 16;
const MAX_PIECE_ROWS = 4096;
const NO_FLOOR = Number.NEGATIVE_INFINITY;

/** A schedule that rises over the first 5% of the steps and then falls in a line to zero. */
export function warmUpThenDecay(fraction: number): number {
  return Math.min(fraction / 0.05, (1 - fraction) / 0.95);
}

export function mapValues<Name extends string, From, To>(
  record: Record<Name, From>,
  convert: (value: From, name: Name) => To,
): Record<Name, To> {
  const entries = Object.entries<From>(record).map(([name, value]) => [name, convert(value, name as Name)]);
  return Object.fromEntries(entries);
}

function divergence(
  sign: string,
  { learningRate, optimizer }: { learningRate: number; optimizer: string },
): RangeError {
  const advice = `try a learningRate below ${learningRate}${optimizer === "sgd" ? ', or optimizer: "adam"' : ""}`;
  return new RangeError(`training diverged (${sign}); ${advice}`);
}

/** Adds the subgradient of Σ strengthᵢ·|wᵢ| to `gradient`. */
function addLassoSlopes(gradient: Float64Array, weights: Float64Array, strengths: Float64Array): void {
  for (let i = 0; i < strengths.length; i++) gradient[i] += strengths[i] * (+(weights[i] > 0) - +(weights[i] < 0));
}

/** The mean loss of a batch, from those of its pieces. Overwrites `sums` with the gradient. */
function* sumOverPieces(
  batch: Int32Array,
  pieceRows: number,
  sums: Weights,
  evaluate: (piece: Int32Array) => { value: Tensor; grad: unknown },
): Task<number> {
  for (const total of Object.values(sums)) total.data.fill(0);
  let loss = 0;
  for (let start = 0; start < batch.length; start += pieceRows) {
    const piece = batch.subarray(start, start + pieceRows);
    const share = piece.length / batch.length;
    scoped(() => {
      const { value, grad } = evaluate(piece);
      loss += share * value.item();
      for (const [name, total] of Object.entries(sums))
        copyInto(total, add(total, mul((grad as Weights)[name], share)));
    });
    yield;
  }
  return loss;
}

/** Trains the parameters and returns their last values. It yields after every step, and within a large one. */
export function* train<Name extends string>(job: TrainingJob<Name>): Task<Weights<Name>, FitProgress> {
  const { parameters, rows, epochs, batchSize, learningRate, schedule, random, validate, shouldStop } = job;
  const workspace = new Workspace();
  try {
    const names = Object.keys(parameters) as Name[];
    const weights = mapValues(parameters, ({ initial }) => copyInto(workspace.zeros(initial.shape), initial));
    yield;
    const method = METHODS[job.optimizer];
    const steppers = mapValues(weights, ({ shape }) => new Stepper(method, shape, (size) => workspace.zeros(size)));
    const lossAndGradient = valueAndGrad(job.loss);
    yield;

    const rowWork = (job.rowCost ?? 1) * names.reduce((total, name) => total + weights[name].size, 0);
    const pieceRows = Math.min(Math.max(Math.floor(PIECE_WORK / rowWork), MIN_PIECE_ROWS), MAX_PIECE_ROWS);
    let sums: Weights<Name> | undefined;

    const descend = (grad: Weights<Name>, fraction: number): void => {
      const stepSize = learningRate * (schedule?.(fraction) ?? 1);
      for (const name of names) {
        const { rate = 1, decay = 0, lasso, floor = NO_FLOOR } = parameters[name];
        if (lasso) addLassoSlopes(grad[name].data, weights[name].data, lasso);
        const isUniform = typeof floor === "number";
        steppers[name].step(weights[name], grad[name], rate * stepSize, decay, isUniform ? floor : NO_FLOOR);
        if (!isUniform) copyInto(weights[name], maximum(weights[name], floor));
      }
    };
    const takeStep = (batch: Int32Array, fraction: number): number => {
      const { value, grad } = lossAndGradient(weights, batch, fraction);
      descend(grad as Weights<Name>, fraction);
      return value.item();
    };
    function* takeLargeStep(batch: Int32Array, fraction: number): Task<number> {
      sums ??= mapValues(weights, ({ shape }) => workspace.zeros(shape));
      const loss = yield* sumOverPieces(batch, pieceRows, sums, (piece) => lossAndGradient(weights, piece, fraction));
      const gradient = sums;
      scoped(() => descend(gradient, fraction));
      return loss;
    }

    const order = new Int32Array(rows).map((_, row) => row);
    // Batches of nearly equal size, so that no epoch ends with a step on a row or two.
    const batches = Math.ceil(rows / batchSize);
    const steps = Math.round(epochs * batches);
    let largestLoss = 0;
    const checkLoss = (loss: number): void => {
      largestLoss ||= DIVERGED_RATIO * Math.max(1, Math.abs(loss));
      if (!(Math.abs(loss) < largestLoss)) throw divergence(`the loss reached ${loss.toPrecision(3)}`, job);
    };
    for (let step = 0; step < steps; step++) {
      const index = step % batches;
      if (index === 0) random.shuffle(order);
      const batch = order.subarray(Math.floor((index * rows) / batches), Math.floor(((index + 1) * rows) / batches));
      const fraction = (step + 0.5) / steps;
      const loss =
        batch.length > pieceRows ? yield* takeLargeStep(batch, fraction) : scoped(() => takeStep(batch, fraction));
      checkLoss(loss);

      const progress: FitProgress = { fraction: (step + 1) / steps, loss, epoch: (step + 1) / batches };
      const isDue = Math.floor(((step + 1) * VALIDATIONS) / steps) > Math.floor((step * VALIDATIONS) / steps);
      if (validate && isDue) progress.validation = yield* validate(weights);
      yield progress;
      if (shouldStop && (yield* shouldStop(weights, progress.fraction))) break;
    }

    // No step has yet seen the weights that the last one left.
    checkLoss(scoped(() => job.loss(weights, order.subarray(0, Math.min(batchSize, pieceRows)), 1).item()));
    const isSound = names.every((name) => Number.isFinite(sum(weights[name]).item()));
    if (!isSound) throw divergence("the weights overflowed", job);
    return mapValues(weights, keep);
  } finally {
    workspace.release();
  }
}
