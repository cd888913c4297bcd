/**
 * The linear model that stands beside a network: ridge or logistic regression, with a cross-validated penalty. A fit is
 * a blend of the two, so that it is about as good as the linear model where the rows are too few for more.
 */
import { dense } from "../../autodiff/matmul.js";
import type { Task } from "../../common/task.js";
import type { Tensor } from "../../tensor/tensor.js";
import type { FitProgress } from "../model.js";
import { type Blueprint, drawWeights, reading } from "./blueprint.js";
import { crossValidate, type HeldOut } from "./cross-validation.js";
import { LINEAR_PATH, LINEAR_RUN, WORSE } from "./defaults.js";
import { type Learner, learn, type TrainingRun } from "./learner.js";
import type { Weights } from "./loop.js";
import { between } from "./progress.js";

/** The weights of W·x + b. `floor` is the least weight of each column. */
export function linearBlueprint(outputs: number, spreads: Float64Array, floor?: Tensor): Blueprint {
  return { W: { ...reading(outputs, spreads, 1), deviation: 0, floor }, b: { shape: [outputs], size: 0.5 } };
}

export function linearOutputs({ W, b }: Weights, x: Tensor): Tensor {
  return dense([[x, W]], b);
}

export interface LinearFit {
  weights: Weights;
  /** The outputs for the held-out rows under the chosen penalty, and their loss. */
  outputs: Float64Array;
  loss: number;
}

/** A linear model, and its best penalty on all the rows if that is known. */
export interface LinearModel {
  learner: Learner;
  ridge?: number;
}

/** Follows the path of penalties to the given one, or until the held-out loss rises. Then it fits all of `rows`. */
export function* fitLinear(model: LinearModel, rows: Int32Array, heldOut: HeldOut): Task<LinearFit, FitProgress> {
  const { learner, ridge: given } = model;
  const { strongest, ratio, length } = LINEAR_PATH;
  const path = Array.from({ length }, (_, k) => strongest * ratio ** k);
  const ridges = given === undefined ? path : [...path.filter((ridge) => ridge > given), given];
  // The penalty stands beside a mean, so the same prior is a stronger penalty on a fold's fewer rows.
  const onFolds = rows.length / heldOut.folds[0].training.length;
  const runWith = (ridge: number): TrainingRun => ({ ...LINEAR_RUN, optimizer: "adam", ridge });
  const zeros = yield* drawWeights(learner.blueprint, heldOut.random);
  const share = 1 / (ridges.length + 1);
  let starts = heldOut.folds.map(() => zeros);
  let best: (LinearFit & { ridge: number }) | undefined;
  for (const [k, ridge] of ridges.entries()) {
    const trial = crossValidate(learner, runWith(onFolds * ridge), starts, heldOut);
    const { weights, outputs } = yield* between(k * share, (k + 1) * share, trial);
    const loss = heldOut.loss(outputs);
    if (best === undefined || given !== undefined || loss < best.loss)
      best = { weights: weights[0], outputs, loss, ridge };
    else if (loss > WORSE * best.loss) break;
    starts = weights;
  }
  const { weights: start, ridge, outputs, loss } = best as NonNullable<typeof best>;
  const final = learn(learner, { ...runWith(ridge), steps: LINEAR_RUN.finalSteps }, { ...heldOut, start, rows });
  return { weights: yield* between(ridges.length * share, 1, final), outputs, loss };
}
