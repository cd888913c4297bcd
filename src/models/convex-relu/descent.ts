/** Gradient descent on the non-convex problem, and on the relaxed and hinge forms where full passes cost too much. */
import { add, gate, mul, neg, relu, sqrt, square, sub } from "../../autodiff/elementwise.js";
import { dense, matmul } from "../../autodiff/matmul.js";
import { sum } from "../../autodiff/reductions.js";
import { mapProgress, type Task } from "../../common/task.js";
import { rowsPerSlice } from "../../solvers/linalg/slices.js";
import { Tensor } from "../../tensor/tensor.js";
import type { FitProgress } from "../model.js";
import { mapValues, train, type Weights, warmUpThenDecay } from "../training/loop.js";
import { average, type Batch, batchLoss, batchOf, type Dataset } from "./dataset.js";
import type { Job } from "./job.js";
import { type Network, type Neurons, outputs } from "./network.js";

const { ceil, floor, max, min, round } = Math;

/** Up to this many rows, every step sees them all. */
const FULL_BATCH_ROWS = 1024;
const DEFAULT_BATCH_SIZE = 512;
/** Mini-batches take shorter steps, since their noise kills small neurons. */
const NOISY_RATE_FACTOR = 0.6;
/** By default a run takes at least so many steps. On large data it takes some epochs, up to so many rows in all. */
const MIN_STEPS = 1000;
const LARGE_EPOCHS = 5;
const MAX_ROWS_SEEN = 5e6;
/** The training loop shuffles at most this many rows at once. A longer epoch is cut into parts. */
const MAX_PART = 2 ** 18;
/** Its multiples scatter a part's rows over the whole epoch, and come to every row once. */
const SCATTERING_PRIME = 15_485_863;
/** Keeps the gradient of a group's norm finite at zero. */
const NORM_SMOOTHING = 1e-24;

/** An objective in ops, and the network that its weights stand for. */
export interface Descent<Name extends string> {
  /** The part of the objective that is a weighted sum over rows. */
  onBatch(weights: Weights<Name>, batch: Batch): Tensor;
  penalty(weights: Weights<Name>): Tensor;
  network(weights: Weights<Name>): Network;
}

/** The poster's problem: the loss of a ReLU network, plus β/2 times the sum of its squared weights. */
export function weightDecay({ loss, beta }: Job): Descent<keyof Neurons> {
  return {
    onBatch: (neurons, batch) => batchLoss(loss, outputs(neurons, batch.X), batch),
    penalty: ({ U, alpha }) => mul(beta / 2, add(sum(square(U)), sum(square(alpha)))),
    network: (neurons) => neurons,
  };
}

function sumOfNorms(rows: Tensor): Tensor {
  return sum(sqrt(add(sum(square(rows), 1), NORM_SMOOTHING)));
}

/** The relaxed form, in which only vᵢ − wᵢ matters. */
export function relaxedForm({ loss, beta }: Job, gates: Tensor): Descent<"v"> {
  return {
    onBatch: ({ v }, batch) => batchLoss(loss, outputs({ gates, weights: v }, batch.X), batch),
    penalty: ({ v }) => mul(beta, sumOfNorms(v)),
    network: ({ v }) => ({ gates, weights: v }),
  };
}

export function hingeForm({ loss, beta, rho }: Job, gates: Tensor): Descent<"v" | "w"> {
  return {
    onBatch({ v, w }, batch) {
      const sides = dense([[batch.X, gates]]);
      const [plus, minus] = [v, w].map((weights) => dense([[batch.X, weights]]));
      const gated = gate(sub(plus, minus), sides);
      const signs = sub(gate(2, sides), 1);
      const violations = add(relu(neg(mul(signs, plus))), relu(neg(mul(signs, minus))));
      return add(batchLoss(loss, sum(gated, 1), batch), mul(rho, sum(matmul(batch.shares, violations))));
    },
    penalty: ({ v, w }) => mul(beta, add(sumOfNorms(v), sumOfNorms(w))),
    network: ({ v, w }) => ({
      gates,
      weights: new Tensor(
        v.data.map((entry, j) => entry - w.data[j]),
        v.shape,
      ),
    }),
  };
}

/** The rows that the batches of an epoch are drawn from, and each one's weight. No `rows` stands for all, once each. */
interface Epoch {
  size: number;
  rows?: Int32Array;
  weights?: Float64Array;
}

/**
 * A row that stands for m observations comes √m times in an epoch, with √m of the weight each time. Near the optimum
 * its mean residual is of the order 1/√m, so all draws then have gradients of one size, and the variance is least.
 */
function* planEpoch({ count, multiplicities }: Dataset): Task<Epoch> {
  if (multiplicities === undefined || count <= FULL_BATCH_ROWS) return { size: count, weights: multiplicities };
  const copiesOf = (row: number): number => round(Math.sqrt(multiplicities[row]));
  const weights = new Float64Array(count);
  const slice = rowsPerSlice(32);
  let size = 0;
  for (let row = 0; row < count; row++) {
    weights[row] = multiplicities[row] / copiesOf(row);
    size += copiesOf(row);
    if (row % slice === 0) yield;
  }
  const rows = new Int32Array(size);
  for (let row = 0, at = 0; row < count; row++) {
    for (let left = copiesOf(row); left > 0; left--) rows[at++] = row;
    if (row % slice === 0) yield;
  }
  return { size, rows, weights };
}

/** How one run differs from another. The user's own `epochs` and `learningRate` go before these. */
export interface Pace {
  learningRate: number;
  /** A factor on the default number of epochs. */
  length: number;
}

/** One run of gradient descent from `start`. */
export function* descend<Name extends string>(
  { dataset, settings, random, validate }: Job,
  descent: Descent<Name>,
  start: Weights<Name>,
  pace: Pace,
): Task<Weights<Name>, FitProgress> {
  const { size, rows, weights } = yield* planEpoch(dataset);
  const batchSize = settings.batchSize ?? (size <= FULL_BATCH_ROWS ? size : DEFAULT_BATCH_SIZE);
  const epochs =
    settings.epochs ?? pace.length * max(MIN_STEPS / ceil(size / batchSize), min(LARGE_EPOCHS, MAX_ROWS_SEEN / size));
  const partsPerEpoch = ceil(size / max(MAX_PART, batchSize));
  const partSize = ceil(size / partsPerEpoch);
  const parts = ceil(epochs * partsPerEpoch);
  const run = train({
    parameters: mapValues(start, (initial) => ({ initial })),
    rows: partSize,
    epochs: parts,
    batchSize,
    optimizer: settings.optimizer ?? "adam",
    learningRate: settings.learningRate ?? pace.learningRate * (batchSize < size ? NOISY_RATE_FACTOR : 1),
    schedule: warmUpThenDecay,
    random,
    loss(current, drawn, fraction) {
      const first = (floor(fraction * parts) % partsPerEpoch) * partSize;
      const places = partsPerEpoch > 1 ? drawn.map((index) => ((first + index) * SCATTERING_PRIME) % size) : drawn;
      const factor = size / (drawn.length * dataset.observations);
      const batch = batchOf(dataset, rows ? places.map((place) => rows[place]) : places, factor, weights);
      return add(descent.onBatch(current, batch), descent.penalty(current));
    },
    validate: validate && ((current) => validate(descent.network(current))),
  });
  return yield* mapProgress(run, (progress) => ({ ...progress, epoch: (progress.epoch as number) / partsPerEpoch }));
}

/** The objective on all the rows. */
export function* objectiveOf<Name extends string>(
  job: Job,
  descent: Descent<Name>,
  weights: Weights<Name>,
): Task<number> {
  const onRows = yield* average(job.dataset, job.settings.gates, (batch) => descent.onBatch(weights, batch).item());
  return onRows + descent.penalty(weights).item();
}
