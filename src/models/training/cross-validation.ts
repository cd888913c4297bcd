/** Judges a run of training by its outputs on rows that it has not seen. */
import type { Random } from "../../common/random.js";
import type { Task } from "../../common/task.js";
import type { Fold } from "../data/folds.js";
import type { FitProgress } from "../model.js";
import { type Learner, learn, type TrainingRun } from "./learner.js";
import type { Weights } from "./loop.js";
import { between } from "./progress.js";

/** The folds of one fit, and how its held-out outputs are judged. */
export interface HeldOut {
  folds: Fold[];
  /** The held-out rows, fold after fold. */
  rows: Int32Array;
  random: Random;
  /** The mean loss of some outputs for `rows`. */
  loss(outputs: Float64Array): number;
}

/** Trains on each fold from its own start. Returns the weights of each, and the outputs for all the held-out rows. */
export function* crossValidate(
  learner: Learner,
  run: TrainingRun,
  starts: Weights[],
  { folds, rows, random }: HeldOut,
): Task<{ weights: Weights[]; outputs: Float64Array }, FitProgress> {
  const weights: Weights[] = [];
  let outputs = new Float64Array(0);
  let filled = 0;
  for (const [i, { training, heldOut }] of folds.entries()) {
    const learning = learn(learner, run, { start: starts[i], rows: training, random });
    weights.push(yield* between(i / folds.length, (i + 1) / folds.length, learning));
    const part = yield* learner.outputs(weights[i], heldOut);
    if (i === 0) outputs = new Float64Array((part.length / heldOut.length) * rows.length);
    outputs.set(part, filled);
    filled += part.length;
  }
  return { weights, outputs };
}
