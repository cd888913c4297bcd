/** The defaults of training by gradient steps that all models share. Each model's own stand beside the model. */
import type { OptimizerName } from "../../autodiff/rules.js";

/** Peak step sizes, for weights of `REFERENCE_SIZE`. Other weights move in proportion to their size. */
export const LEARNING_RATES: Record<OptimizerName, number> = { adam: 0.002, adagrad: 0.02, sgd: 0.02 };
export const REFERENCE_SIZE = 0.05;

/** The fewest rows whose products run at nearly full speed. */
export const USUAL_BATCH = 50;
/** With few rows and few epochs, the default batch shrinks to leave this many steps. */
export const MIN_STEPS = 500;
/** However many rows there are, a full run sees each this often. */
export const MIN_EPOCHS = 4;

/** A fifth of the rows is held out at a time, which leaves a fit nearly as good as the final one. */
export const FOLDS = 5;
/** Fewer rows than this cannot spare any, and get a full run. */
export const MIN_CHOOSING_ROWS = 10;
/** So many held-out rows tell two lengths of training apart, and more than the most only cost time. */
export const [ENOUGH_HELD_OUT, MOST_HELD_OUT] = [600, 1500];
/** A search ends at a loss this much above its best. Less than that may be noise. */
export const WORSE = 1.02;
/** It also ends after so many trials in a row that gain no more than that. One may be a plateau at the linear fit. */
export const PATIENCE = 2;
/**
 * A trial is made if its rows seen times its weights are below this, which is some seconds of work, or else if all the
 * trials together take no more than this share of a full run's steps.
 */
export const [TRIAL_WORK, TRIAL_SHARE] = [7.5e9, 0.24];
/** If the longest trial cuts the held-out loss to this share, the data has little noise and gets a full run. */
export const STILL_LEARNING = 0.75;
/** If it is only a little better, the final run is longer only to see each row this often. */
export const SAFE_EPOCHS = 20;

/** The shares of the linear model that are tried. */
export const LINEAR_SHARES = [1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0];
/**
 * The square of the t statistic that a network's gain over the linear model reaches by luck. Each column is one more
 * chance. A network with `POOR_NETWORK` times the linear model's loss is always held to the most.
 */
export const [LUCK_PER_COLUMN, MOST_LUCK, POOR_NETWORK] = [0.25, 7, 1.1];

/** The linear model's path of penalties, from one that leaves a constant to one that hardly acts on scaled columns. */
export const LINEAR_PATH = { strongest: 20, ratio: 0.4, length: 16 };
/** Its steps are cheap and its loss is convex, so they are long ones on large batches. */
export const LINEAR_RUN = { steps: 60, finalSteps: 300, batchSize: 256, learningRate: 0.01 };
