/** The settings of a two-layer fit that nobody has to give, each with its reason. */

const { max, min, round, sqrt } = Math;

/** Most tables end with far fewer neurons than this. */
export const USUAL_GATES = 100;

/** Several classes on many rows have use for more: a gate for each 200 rows, up to 40 for each class. */
export function defaultGates(rows: number, outputs: number): number {
  return max(USUAL_GATES, min(round(rows / 200), 40 * outputs, 1000));
}

/** The hinge form's ρ over β. */
export const RHO_FACTOR = 10;

/**
 * The linear term's penalty over β. The same function would cost 2β as a pair of neurons, so the term enters first as
 * β falls. A smaller factor lets it grow too fast, and it then extrapolates wildly on heavy-tailed columns.
 */
export const LINEAR_FACTOR = 1;

/** One run of gradient descent. */
export const DESCENT = {
  /** Up to this many rows, every step sees them all. */
  fullBatchRows: 1024,
  batchSize: 512,
  /** Mini-batches take shorter steps, since their noise kills small neurons. */
  noisyRateFactor: 0.6,
  /** Adam moves every weight alike, so a neuron moves by √width times the rate. Beyond this width the rate falls. */
  fullRateWidth: 32,
  /** A run takes at least so many steps. On large data it takes some epochs, up to so many rows in all. */
  minSteps: 1000,
  largeEpochs: 5,
  maxRowsSeen: 5e6,
  /** The rate of the non-convex form's one run. */
  nonconvexRate: 0.03,
  /** The rates of a convex form: from zero, and one that keeps what refinement has found. */
  coldRate: 0.01,
  warmRate: 0.001,
};

/** Which neurons are kept from one run to the next. */
export const NEURONS = {
  /** A new neuron's vector is short, so that it turns to where the residual needs it before it grows. */
  newLength: 0.01,
  /** Each run replaces at least this share of the neurons, the shortest ones. */
  renewedShare: 0.15,
  /** Neurons that are this near to parallel are one neuron. */
  parallelCosine: 0.9999,
  /** A neuron this much shorter than the longest has decayed away. */
  deadShare: 1e-4,
};

/** The search for gates. */
export const REFINEMENT = {
  /** The most runs of descent in one chain, and the length of each beside that of a lone run. */
  rounds: 8,
  roundLength: 0.6,
  /** A chain begins with twice the budget of neurons, which has fewer bad minima, and sheds the rest in these rounds. */
  wideRounds: 4,
  /** Where few neurons survive, a run takes twice as many and these, however large the budget is. */
  spareNeurons: 24,
  /** The rate falls along a chain, from turning neurons to settling them. */
  firstRate: 0.05,
  lastRate: 0.02,
  /** A chain ends after two rounds in a row that gain less than this share, unless its budget is small and in use. */
  smallGain: 2e-3,
  /** A small budget that is all in use gets as many chains as so many gates of so many inputs pay for, up to a limit. */
  chainGates: 64,
  chainWidth: 16,
  maxChains: 5,
  /** Beyond so many rows × columns × gates a chain takes minutes, and one long run makes better use of the time. */
  loneRunWork: 2e9,
  loneRunLength: 4,
  loneRunRate: 0.03,
};

/** The choice of β and of the column weights. */
export const TUNING = {
  /** Fifths are held out in turn until so many rows have been, which tells losses apart to a few percent. */
  parts: 5,
  enoughRows: 1500,
  /** No part is larger than this, since more rows would not change the choice. */
  mostHeldOut: 2 ** 15,
  /** Each β of the path is this many times the next. The held-out loss is flat enough to interpolate between them. */
  ratio: 3,
  /** The path has at least so many points, since it may be level until the first neurons enter. */
  minPoints: 4,
  /** After that it ends at the first point that gains less than this share of the held-out loss. */
  smallGain: 0.005,
  /** It also ends at this share of the noise level, below which a short run no longer feels the penalty. */
  floorShare: 0.01,
  /** Data that is fitted without error has the noise level of residuals this large, so that its β stays solvable. */
  minResidual: 0.05,
  /** A row's log loss counts up to that of a probability of 1e-6, so that one row cannot decide the choice. */
  mostLogLoss: 13.8,
  /** The least squared weight of a column, beside a mean of 1. It lets a column that was dropped too soon come back. */
  leastColumnWeight: 0.03,
  /** Column weights are half taken when they gain so many standard errors, since they may fit the held-out rows by luck. */
  columnMargin: 0.5,
  /** The runs at each point of the path. */
  batchSize: 256,
  rate: 0.05,
};

/** The neurons and steps of a run on the path: few rows leave few neurons alive, and these settle soon. */
export function pilotSize(rows: number): { neurons: number; steps: number } {
  return { neurons: rows < 600 ? 32 : 64, steps: min(max(3.5 * sqrt(rows), 60), 400) };
}

/** The convex program. */
export const CONVEX = {
  /** Full passes hold all the rows at once, and take no more than this many entries: 512 MB. */
  maxEntries: 2 ** 26,
  /** Mini-batches take over where one Newton step costs more multiply-adds than this: a second or two. */
  maxNewtonCost: 1e9,
};

/** The share of the progress that tuning stands for, and the share of the rest that refinement does. */
export const PROGRESS = { tuning: 0.4, refinement: 0.7 };
