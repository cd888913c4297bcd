/**
 * All that the solvers and the models know about each loss. Outputs are row after row, with one entry a row unless the
 * loss has several, and there is one target a row.
 */
import * as v from "valibot";
import { mul, softplus, square, sub } from "../../autodiff/elementwise.js";
import { logSumExp, sum } from "../../autodiff/reductions.js";
import { outOfRange } from "../../common/errors.js";
import { readVector } from "../../tensor/arguments.js";
import { filled } from "../../tensor/compute/elementwise.js";
import type { Tensor } from "../../tensor/tensor.js";
import { normAt } from "../linalg/vectors.js";
import { likeliest, sigmoid, softmaxRows } from "./links.js";
import { LogisticLoss } from "./losses/logistic.js";
import type { Loss } from "./losses/loss.js";
import { SoftmaxLoss } from "./losses/softmax.js";
import { SquaredLoss } from "./losses/squared.js";
import type { Samples } from "./samples.js";

/** `"squared"` is ½(p − y)². `"logistic"` is log(1 + eᵖ) − y·p, for y that is 0 or 1. */
export type LossName = "squared" | "logistic";

/** `"softmax"` is log Σ exp(pₖ) − p_y, for an output a class and y the number of a class. */
export type AnyLossName = LossName | "softmax";

export interface LossKind {
  /** Whether a finite number may be a target. */
  accepts(target: number): boolean;
  /** Completes "expected …" for a target that may not. */
  readonly expected: string;
  /** Whether the loss grows with the square of the targets' unit, so that they may be standardised. */
  readonly hasUnits: boolean;
  /** Whether a row has an output for each class. */
  readonly hasSeveralOutputs: boolean;
  /** Whether equal rows may stand as one, with their total weight and mean target. */
  readonly mergesRows: boolean;
  /** The inverse link: overwrites the outputs of `rows` rows with the means that they predict, and returns them. */
  toMeans(outputs: Float64Array, rows: number): Float64Array;
  /** Each row's loss, in ops. */
  inOps(outputs: Tensor, targets: Tensor): Tensor;
  /** Each row's squared gradient of the loss, averaged over the observations that were merged in it. */
  squaredResiduals(outputs: Float64Array, targets: Float64Array): Float64Array;
  /** R² or accuracy: 1 at best. The rows' `weights` are all equal by default. */
  score(outputs: Float64Array, targets: Float64Array, weights?: Float64Array): number;
  /** The loss as the solver needs it, with its curvature and its conjugate. */
  create(samples: Omit<Samples, "X">, outputs?: number): Loss;
}

function weightedMean(rows: number, weights: Float64Array | undefined, term: (row: number) => number): number {
  let [weighted, total] = [0, 0];
  for (let row = 0; row < rows; row++) {
    const weight = weights?.[row] ?? 1;
    weighted += weight * term(row);
    total += weight;
  }
  return weighted / total;
}

export const LOSSES: Record<AnyLossName, LossKind> = {
  squared: {
    accepts: () => true,
    expected: "a finite number",
    hasUnits: true,
    hasSeveralOutputs: false,
    mergesRows: true,
    toMeans: (outputs) => outputs,
    inOps: (outputs, targets) => mul(0.5, square(sub(outputs, targets))),
    squaredResiduals: (outputs, targets) => targets.map((target, i) => (outputs[i] - target) ** 2),
    score(outputs, targets, weights) {
      const mean = weightedMean(targets.length, weights, (i) => targets[i]);
      const variance = weightedMean(targets.length, weights, (i) => (targets[i] - mean) ** 2);
      const error = weightedMean(targets.length, weights, (i) => (outputs[i] - targets[i]) ** 2);
      // Constant targets count as having a variance of 1.
      return 1 - error / (variance > Number.EPSILON ** 2 ? variance : 1);
    },
    create: ({ targets, shares, spread }) => new SquaredLoss(targets, shares, spread / 2),
  },
  logistic: {
    accepts: (target) => target === 0 || target === 1,
    expected: '0 or 1 under the logistic loss (loss: "squared" takes any number)',
    hasUnits: false,
    hasSeveralOutputs: false,
    mergesRows: true,
    toMeans(outputs) {
      for (let i = 0; i < outputs.length; i++) outputs[i] = sigmoid(outputs[i]);
      return outputs;
    },
    inOps: (outputs, targets) => sub(softplus(outputs), mul(targets, outputs)),
    squaredResiduals: (outputs, targets) =>
      targets.map((target, i) => (sigmoid(outputs[i]) - target) ** 2 + target * (1 - target)),
    score: (outputs, targets, weights) =>
      weightedMean(targets.length, weights, (i) => (outputs[i] > 0 ? targets[i] : 1 - targets[i])),
    create: ({ targets, shares }) => new LogisticLoss(targets, shares),
  },
  softmax: {
    accepts: (target) => Number.isInteger(target) && target >= 0,
    expected: "the number of a class, from 0 on, under the softmax loss",
    hasUnits: false,
    hasSeveralOutputs: true,
    mergesRows: false,
    toMeans: softmaxRows,
    inOps(outputs, targets) {
      const oneHot = filled(outputs.shape, 0);
      for (let row = 0; row < targets.size; row++) oneHot.data[row * outputs.shape[1] + targets.data[row]] = 1;
      return sub(logSumExp(outputs, 1), sum(mul(oneHot, outputs), 1));
    },
    squaredResiduals(outputs, targets) {
      const classes = outputs.length / targets.length;
      const residuals = softmaxRows(outputs.slice(), targets.length);
      for (const [row, label] of targets.entries()) residuals[row * classes + label] -= 1;
      return targets.map((_, row) => normAt(residuals, row * classes, classes) ** 2);
    },
    score(outputs, targets, weights) {
      const classes = outputs.length / targets.length;
      return weightedMean(
        targets.length,
        weights,
        (row) => +(likeliest(outputs, row * classes, classes) === targets[row]),
      );
    },
    create: ({ targets, shares }, outputs = 1) => SoftmaxLoss.of(targets, shares, outputs),
  },
};

/** The schema of an option that names a loss with one output a row. */
export function lossOption(fallback: LossName) {
  const names = Object.keys(LOSSES).filter((name) => !LOSSES[name as AnyLossName].hasSeveralOutputs) as LossName[];
  return v.optional(v.picklist(names, names.map((name) => `"${name}"`).join(" or ")), fallback);
}

/** Refuses the first of `targets` that does not suit the loss, as `name[index]`. */
export function checkTargets(targets: Float64Array, name: string, loss: AnyLossName): Float64Array {
  const { accepts, expected } = LOSSES[loss];
  const bad = targets.findIndex((target) => !accepts(target));
  if (bad >= 0) throw outOfRange(`${name}[${bad}]`, targets[bad], expected);
  return targets;
}

/** One target a row, each of which suits the loss. */
export function readTargets(value: unknown, name: string, rows: number, loss: AnyLossName): Float64Array {
  return checkTargets(readVector(value, name, rows), name, loss);
}
