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
  LUCK_PER_COLUMN,
  MIN_EPOCHS,
  MOST_LUCK,
  PATIENCE,
  POOR_NETWORK,
  SAFE_EPOCHS,
  STILL_LEARNING,
  TRIAL_SHARE,
  TRIAL_WORK,
  WORSE,
} from "./defaults.js";
import { firstWeights, type Learner, type TrainingRun } from "./learner.js";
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
  linear: LinearFit;
  temperatures: number[];
  mix(network: Float64Array, linear: Float64Array, blend: Blend): Float64Array;
}

export interface Choice extends Blend {
  learner: Learner;
  start: Weights;
  run: TrainingRun;
  /** The held-out loss of the best trial. */
  loss: number;
}

export interface Trials {
  learner: Learner;
  cautious?: Learner;
  heldOut: HeldOut;
  plan: TrialPlan;
  /** The longest run, which has no penalty. */
  full: TrainingRun;
  /** The number of training rows, and the number of equally weighted ones that they are worth. */
  rows: number;
  effectiveRows: number;
  blending: Blending | undefined;
}

/** The share of the progress that the trials with a penalty fill. */
const PENALIZED_PROGRESS = 0.8;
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
  // The best of many shares and trials is partly luck, so the network's share is shrunk as by James and Stein.
  const tSquared = (heldOut.rows.length * (linear.loss - blend.loss)) / blend.loss;
  const luck =
    own > POOR_NETWORK * linear.loss ? MOST_LUCK : Math.min(LUCK_PER_COLUMN * linear.weights.W.shape[1], MOST_LUCK);
  const networkShare = tSquared > luck ? (1 - blend.linearShare) * (1 - luck / tSquared) : 0;
  return { ...(yield* least([{ linearShare: Math.round(100 * (1 - networkShare)) / 100, temperature }])), own };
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

/** A run of so many steps, with the penalties for this much unexplained noise. */
function penalized({ plan, full, effectiveRows }: Trials, steps: number, noise: number): TrainingRun {
  const perRow = noise / effectiveRows;
  return { ...full, steps, ridge: plan.ridge * perRow, lasso: plan.lasso * Math.sqrt(perRow) };
}

function epochsOf({ rows, full }: Trials, steps: number): number {
  return steps / Math.ceil(rows / full.batchSize);
}

/** One trial. `own` is the held-out loss of the network alone. */
function* attempt(trials: Trials, run: TrainingRun): Task<{ choice: Choice; own: number }, FitProgress> {
  const { heldOut, plan } = trials;
  const learner = (run.steps <= (plan.cautiousSteps ?? 0) && trials.cautious) || trials.learner;
  const start = yield* firstWeights(learner, heldOut.random);
  const starts = heldOut.folds.map(() => start);
  const { outputs } = yield* crossValidate(learner, run, starts, heldOut);
  const { own, ...blend } = yield* bestBlend(outputs, trials);
  return { choice: { ...blend, learner, start, run }, own };
}

/** The best of the trials with these lengths, and its loss over that of the best before it. */
function* lengthen(trials: Trials, lengths: number[]): Task<{ best: Choice; ratio: number }, FitProgress> {
  const total = lengths.reduce((sum, steps) => sum + steps);
  let found: { best: Choice; ratio: number } | undefined;
  let [done, idle, leastOwn] = [0, 0, Number.POSITIVE_INFINITY];
  for (const steps of lengths) {
    const run = penalized(trials, steps, found?.best.loss ?? trials.blending?.linear.loss ?? 0);
    const { choice, own } = yield* between(done / total, (done + steps) / total, attempt(trials, run));
    done += steps;
    const ratio = found ? choice.loss / found.best.loss : 0;
    if (found === undefined || ratio < 1) found = { best: choice, ratio: found ? ratio : 1 };
    // A run that has hardly seen the rows cannot have overfitted them.
    const mayOverfit = epochsOf(trials, steps) >= MIN_EPOCHS;
    idle = mayOverfit && !(ratio * WORSE < 1) ? idle + 1 : 0;
    if (idle === PATIENCE || (mayOverfit && found.best !== choice && own > WORSE * leastOwn)) break;
    leastOwn = Math.min(leastOwn, own);
  }
  return found as NonNullable<typeof found>;
}

/** The settings for the final run on all the rows. */
export function* chooseRun(trials: Trials): Task<Choice, FitProgress> {
  const { heldOut, full } = trials;
  const lengths = affordableSteps(trials);
  const { best, ratio } = yield* between(0, PENALIZED_PROGRESS, lengthen(trials, lengths));
  const { steps } = best.run;
  if (steps < lengths[lengths.length - 1]) return best;

  // No trial has overfitted, so the best length lies beyond them.
  const unpenalized = { ...full, steps: Math.max(full.steps, steps) };
  if (epochsOf(trials, steps) < MIN_EPOCHS) return { ...best, run: unpenalized };
  if (ratio <= STILL_LEARNING) {
    // A table that needs only one fold has rows enough to do without a penalty. A smaller one must show that it can.
    if (heldOut.folds.length === 1) return { ...best, ...NETWORK_ALONE, run: unpenalized };
    const { choice } = yield* between(PENALIZED_PROGRESS, 1, attempt(trials, { ...full, steps }));
    if (choice.loss <= best.loss) return { ...choice, run: unpenalized };
  }
  const safeSteps = Math.min(full.steps, Math.round((steps * SAFE_EPOCHS) / epochsOf(trials, steps)));
  return safeSteps > steps
    ? { ...best, run: penalized(trials, safeSteps, best.loss * (steps / safeSteps) ** 2) }
    : best;
}
