/** What a model tells the skeleton of a fit about its network, and one run of training on it. */
import { mul } from "../../autodiff/elementwise.js";
import { mean } from "../../autodiff/reductions.js";
import type { OptimizerName } from "../../autodiff/rules.js";
import type { Random } from "../../common/random.js";
import type { Task } from "../../common/task.js";
import type { Tensor } from "../../tensor/tensor.js";
import { takeEntries } from "../data/rows.js";
import type { FitProgress } from "../model.js";
import { type Blueprint, drawWeights } from "./blueprint.js";
import { REFERENCE_SIZE } from "./defaults.js";
import { mapValues, type TrainingJob, train, type Weights, warmUpThenDecay } from "./loop.js";

/** A network on the training examples, which it knows by their row numbers. */
export interface Learner extends Pick<TrainingJob<string>, "rowCost"> {
  blueprint: Blueprint;
  /** Random first weights. Default: as the blueprint says. */
  draw?(random: Random): Task<Weights>;
  /** The mean loss of some rows, in ops. */
  loss(weights: Weights, rows: Int32Array): Tensor;
  /** The numbers by which some held-out rows are judged, as many for each row. */
  outputs(weights: Weights, rows: Int32Array): Task<Float64Array>;
}

/** The settings of one run. */
export interface TrainingRun {
  steps: number;
  batchSize: number;
  optimizer: OptimizerName;
  learningRate: number;
  /** The caller's weight decay, on all the weights. */
  lambda?: number;
  /** The strengths of the penalties that the blueprint shares out: on the squares of weights, and on their sizes. */
  ridge?: number;
  lasso?: number;
}

/** The mean of the losses of some rows, each with its weight. */
export function weightedMean(losses: Tensor, rows: Int32Array, sampleWeights: Float64Array | undefined): Tensor {
  return mean(sampleWeights ? mul(losses, takeEntries(sampleWeights, rows)) : losses);
}

export function firstWeights(learner: Learner, random: Random): Task<Weights> {
  return learner.draw?.(random) ?? drawWeights(learner.blueprint, random);
}

/** Adam and AdaGrad move each tensor in proportion to its size. SGD only holds back those that are small. */
function rateFor(optimizer: OptimizerName, size: number): number {
  return optimizer === "sgd" ? Math.min(size / REFERENCE_SIZE, 1) ** 2 : size / REFERENCE_SIZE;
}

/** Trains from `start` on some rows. */
export function learn(
  learner: Omit<Learner, "outputs">,
  run: TrainingRun,
  {
    start,
    rows,
    random,
    validate,
  }: { start: Weights; rows: Int32Array } & Pick<TrainingJob<string>, "random" | "validate">,
): Task<Weights, FitProgress> {
  const { lambda = 0, ridge = 0, lasso = 0 } = run;
  const parameters = mapValues(learner.blueprint, (part, name) => ({
    initial: start[name],
    rate: rateFor(run.optimizer, part.size),
    decay: lambda + ridge * (part.ridge ?? 0),
    lasso: lasso > 0 ? part.lasso?.().map((share) => lasso * share) : undefined,
    floor: part.floor,
  }));
  return train({
    ...run,
    parameters,
    rows: rows.length,
    rowCost: learner.rowCost,
    epochs: run.steps / Math.ceil(rows.length / run.batchSize),
    schedule: warmUpThenDecay,
    random,
    loss: (weights, batch) =>
      learner.loss(
        weights,
        batch.map((place) => rows[place]),
      ),
    validate,
  });
}
