/**
 * The state-space models that a smoother averages (Harvey, 1989). Each has a level and a second state that decays: a
 * slope, which adds up in the level, or a swing about the level. Variances are in units of an unknown σ².
 */

export interface Dynamics {
  /** The share of the second state that is left after one step. */
  decay: number;
  isSwing: boolean;
}

export interface TrendModel {
  /** An index into `DYNAMICS`. */
  dynamics: number;
  observationNoise: number;
  levelNoise: number;
  /** The variance of the second state's shocks, and that of its first value. */
  stateNoise: number;
  stateVariance: number;
  logPrior: number;
}

const [DRIFT, SLOW, DAMPED, BRIEF, LONG_SWING, SHORT_SWING, OVERSHOOT] = [0, 1, 2, 3, 4, 5, 6];

export const DYNAMICS: readonly Dynamics[] = [
  { decay: 1, isSwing: false },
  { decay: 0.98, isSwing: false },
  { decay: 0.85, isSwing: false },
  { decay: 0.3, isSwing: false },
  { decay: 0.8, isSwing: true },
  { decay: 0.5, isSwing: true },
  { decay: -0.7, isSwing: true },
];

/** Exponential smoothing's α, from a fixed level to a random walk. A finer grid forecasts no better. */
const SMOOTHING = [0, 0.15, 0.35, 0.65, 1];

type Variant = [prior: number, dynamics: number, stateNoise: number, stateVariance: number];

/** A changing slope fits one step ahead more often than it forecasts well, so its prior is low. */
const SLOPES: readonly Variant[] = [
  [0.7, DRIFT, 0, 0],
  // A drift that is shrunk until the data proves it, much as in the Theta method.
  [2, DRIFT, 0, 0.05],
  [0.3, DRIFT, 0, 1],
  [0.1, SLOW, 0.001, 0.1],
  [0.1, DAMPED, 0.01, 0.04],
  [0.1, DAMPED, 0.16, 0.6],
];

/** Models outside that grid, each with its observation noise and level noise. */
const OTHERS: readonly [number, number, Variant][] = [
  // A line with next to no noise.
  [1, 0, [0.1, DRIFT, 0, 1e8]],
  // Smooth curves, whose changes are correlated.
  [0, 1, [0.1, DAMPED, 1, 4]],
  [0, 0, [0.1, DAMPED, 1, 4]],
  [0, 1, [0.1, BRIEF, 4, 4]],
  // Series that return to a slowly moving mean.
  [0, 0.01, [2, LONG_SWING, 1, 2.8]],
  [0, 0.1, [2, LONG_SWING, 1, 2.8]],
  [0, 0.01, [2, SHORT_SWING, 1, 1.3]],
  [0, 0.1, [2, SHORT_SWING, 1, 1.3]],
  // Series that overshoot their mean, whose zigzag would otherwise pass for a season.
  [0, 0.01, [0.1, OVERSHOOT, 1, 2]],
];

function modelOf(observationNoise: number, levelNoise: number, variant: Variant): TrendModel {
  const [prior, dynamics, stateNoise, stateVariance] = variant;
  return { dynamics, observationNoise, levelNoise, stateNoise, stateVariance, logPrior: Math.log(prior) };
}

export function trendModels(): TrendModel[] {
  return [
    // With these variances the Kalman gain of a level alone settles at α.
    ...SMOOTHING.flatMap((alpha) => SLOPES.map((slope) => modelOf(1 - alpha, alpha * alpha, slope))),
    ...OTHERS.map((other) => modelOf(...other)),
  ];
}
