/**
 * How a network regularises itself: trials of rising length on held-out rows, until a longer one does worse. Each has
 * penalties in proportion to the noise that the trials before it left unexplained, as in the scaled lasso (Sun and
 * Zhang, 2012), so that they fade on data without noise.
 */
import type { Task } from "../../common/task.js";
import type { FitProgress } from "../model.js";
import { countWeights } from "./blueprint.js";
import { crossValidate, type HeldOut } from "./cross-validation.js";
import {
  LINEAR_SHARES,
  LUCKY_GAIN,
  MIN_EPOCHS,
  PATIENCE,
  POOR_NETWORK,
  SAFE_EPOCHS,
  STILL_LEARNING,
  TRIAL_SHARE,
  TRIAL_WORK,
  WORSE,
} from "./defaults.js";
import { firstWeights, type Learner, type Run } from "./learner.js";
import type { LinearFit } from "./linear.js";
import type { Weights } from "./loop.js";
import { between } from "./progress.js";

/** A model's own numbers for its trials. */
export interface TrialPlan {
  /** The steps of each trial. */
  trialSteps: number[];
  /** With n rows and a held-out loss L, the penalties are `ridge`·L/n and `lasso`·√(L/n). */
  ridge: number;
  lasso: number;
  /** Trials of up to this many steps use the model's cautious learner, if it has one. */
  cautiousSteps?: number;
}

/** How a network's outputs and a linear model's make one prediction. */
export interface Blend {
  linearShare: number;
  /** What a classifier's logits are divided by. */
  temperature: number;
}

/** The linear model beside a network, and the ways to blend the two. */
export interface Blending {
  linear: Pick<LinearFit, "outputs" | "loss">;
  temperatures: number[];
  mix(network: Float64Array, linear: Float64Array, blend: Blend): Float64Array;
}

export interface Choice extends Blend {
  learner: Learner;
  start: Weights;
  run: Run;
  /** The held-out loss of the best trial. */
  loss: number;
}

export interface Trials {
  learner: Learner;
  cautious?: Learner;
  heldOut: HeldOut;
  plan: TrialPlan;
  /** The longest run, which has no penalty. */
  full: Run;
  /** The number of training rows, and the number of equally weighted ones that they are worth. */
  rows: number;
  effectiveRows: number;
  blending: Blending | undefined;
}

const NETWORK_ALONE: Blend = { linearShare: 0, temperature: 1 };

/** The best temperature for the network alone, with its loss as `own`, and then the best share. */
function* bestBlend(outputs: Float64Array, { heldOut, blending }: Trials): Task<Blend & { loss: number; own: number }> {
  if (blending === undefined) {
    const loss = heldOut.loss(outputs);
    return { ...NETWORK_ALONE, loss, own: loss };
  }
  const { linear, temperatures, mix } = blending;
  function* least(blends: Blend[]): Task<Blend & { loss: number }> {
    let best = { ...blends[0], loss: Number.POSITIVE_INFINITY };
    for (const blend of blends) {
      const loss = heldOut.loss(mix(outputs, linear.outputs, blend));
      if (loss < best.loss) best = { ...blend, loss };
      yield;
    }
    return best;
  }
  const { temperature, loss: own } = yield* least(
    temperatures.map((value) => ({ linearShare: 0, temperature: value })),
  );
  const blend = yield* least(LINEAR_SHARES.map((linearShare) => ({ linearShare, temperature })));
  // rows · gain / loss is about the square of the t statistic for the network's share.
  const isLuck = own > POOR_NETWORK * linear.loss && heldOut.rows.length * (1 - blend.loss / linear.loss) < LUCKY_GAIN;
  return isLuck ? { linearShare: 1, temperature, loss: linear.loss, own } : { ...blend, own };
}

/** The lengths of the trials that are worth their time. There is always one. */
function affordableSteps({ learner, plan, full, rows }: Trials): number[] {
  const stepWork = Math.min(full.batchSize, rows) * countWeights(learner.blueprint) * (learner.rowCost ?? 1);
  let total = 0;
  return plan.trialSteps.filter((steps, k) => {
    total += steps;
    return k === 0 || steps * stepWork <= TRIAL_WORK || total <= TRIAL_SHARE * full.steps;
  });
}

/** The settings for the final run on all the rows. */
export function* chooseRun(trials: Trials): Task<Choice, FitProgress> {
  const { heldOut, plan, full, rows, effectiveRows, blending } = trials;
  const runOf = (steps: number, noise: number): Run => ({
    ...full,
    steps,
    ridge: (plan.ridge * noise) / effectiveRows,
    lasso: plan.lasso * Math.sqrt(noise / effectiveRows),
  });
  const lengths = affordableSteps(trials);
  const total = lengths.reduce((sum, steps) => sum + steps);
  let best: Choice | undefined;
  let [done, idle, leastOwn, lastRatio] = [0, 0, Number.POSITIVE_INFINITY, 1];
  for (const steps of lengths) {
    const run = runOf(steps, best?.loss ?? blending?.linear.loss ?? 0);
    const learner = (steps <= (plan.cautiousSteps ?? 0) && trials.cautious) || trials.learner;
    const start = yield* firstWeights(learner, heldOut.random);
    const starts = heldOut.folds.map(() => start);
    const { outputs } = yield* between(
      done / total,
      (done + steps) / total,
      crossValidate(learner, run, starts, heldOut),
    );
    done += steps;
    const { own, ...judged } = yield* bestBlend(outputs, trials);
    const ratio = best ? judged.loss / best.loss : 0;
    if (best === undefined || ratio < 1) [best, lastRatio] = [{ ...judged, learner, start, run }, best ? ratio : 1];
    // A run that has hardly seen the rows cannot have overfitted them.
    const mayOverfit = steps >= MIN_EPOCHS * Math.ceil(rows / full.batchSize);
    idle = mayOverfit && ratio * WORSE >= 1 ? idle + 1 : 0;
    if (idle === PATIENCE || (mayOverfit && best.run !== run && own > WORSE * leastOwn)) break;
    leastOwn = Math.min(leastOwn, own);
  }

  const chosen = best as Choice;
  const { steps } = chosen.run;
  if (steps < lengths[lengths.length - 1]) return chosen;
  // No trial has overfitted, so the best length lies beyond them.
  if (lastRatio <= STILL_LEARNING && full.steps > steps) return { ...chosen, ...NETWORK_ALONE, run: full };
  const safeSteps = Math.min(full.steps, SAFE_EPOCHS * Math.ceil(rows / full.batchSize));
  if (safeSteps <= steps) return chosen;
  return { ...chosen, run: runOf(safeSteps, chosen.loss * (steps / safeSteps) ** 2) };
}
