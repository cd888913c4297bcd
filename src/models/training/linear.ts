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
import { type Learner, learn, type Run } from "./learner.js";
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

/** Follows the path of penalties until the held-out loss rises, and fits all of `rows` with the best. */
export function* fitLinear(learner: Learner, rows: Int32Array, heldOut: HeldOut): Task<LinearFit, FitProgress> {
  const { strongest, ratio, length } = LINEAR_PATH;
  const runWith = (ridge: number): Run => ({ ...LINEAR_RUN, optimizer: "adam", ridge });
  const zeros = yield* drawWeights(learner.blueprint, heldOut.random);
  let starts = heldOut.folds.map(() => zeros);
  let best: (LinearFit & { ridge: number }) | undefined;
  for (let k = 0; k < length; k++) {
    const ridge = strongest * ratio ** k;
    const trial = crossValidate(learner, runWith(ridge), starts, heldOut);
    const { weights, outputs } = yield* between(k / (length + 1), (k + 1) / (length + 1), trial);
    const loss = heldOut.loss(outputs);
    if (best === undefined || loss < best.loss) best = { weights: weights[0], outputs, loss, ridge };
    else if (loss > WORSE * best.loss) break;
    starts = weights;
  }
  const { weights: start, ridge, outputs, loss } = best as NonNullable<typeof best>;
  // The penalty stands beside a mean, so the same prior is a weaker penalty on more rows.
  const run = { ...runWith((ridge * heldOut.folds[0].training.length) / rows.length), steps: LINEAR_RUN.finalSteps };
  const weights = yield* between(
    length / (length + 1),
    1,
    learn(learner, run, { start, rows, random: heldOut.random }),
  );
  return { weights, outputs, loss };
}
