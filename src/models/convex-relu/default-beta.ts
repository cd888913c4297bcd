/**
 * The default β. Noise alone gives a neuron a gradient of about √(mean(r²·‖x‖²) / n) for the residuals r, so β is a
 * share of that. As in the scaled lasso (Sun and Zhang, 2012), residuals and β are estimated in turns.
 */

import { Random } from "../../common/random.js";
import type { Task } from "../../common/task.js";
import { dotAt } from "../../solvers/linalg/vectors.js";
import { sigmoid } from "../../solvers/proximal/losses/logistic.js";
import type { FitProgress } from "../model.js";
import { average, type Dataset } from "./dataset.js";
import { descend, weightDecay } from "./descent.js";
import { between, type Job } from "./job.js";
import { type Neurons, neuronsOf, outputs, termsOf } from "./network.js";
import { prune, withSeedlings } from "./refine.js";

const NOISE_SHARE = 0.18;
/** Data that is fitted without error still gets the β of residuals this large. */
const MIN_RESIDUAL = 0.005;
/** The pilot is a small network in a few short runs. */
const PILOT_NEURONS = 32;
const PILOT_RUNS = 4;
const PILOT_PACE = { learningRate: 0.05, length: 0.15 };

function* noiseLevel({ dataset, loss }: Job, network: Neurons): Task<number> {
  const { width, observations } = dataset;
  const meanSquare = yield* average(dataset, PILOT_NEURONS, ({ X, targets, shares }) =>
    outputs(network, X).data.reduce((sum, output, i) => {
      const target = targets.data[i];
      const square =
        loss === "squared" ? (output - target) ** 2 : (sigmoid(output) - target) ** 2 + target * (1 - target);
      return sum + shares.data[i] * (square + MIN_RESIDUAL ** 2) * dotAt(X.data, i * width, X.data, i * width, width);
    }, 0),
  );
  return Math.sqrt(meanSquare / observations);
}

/** It depends on the data and the loss alone, so that fits in other forms or with other seeds can be compared. */
export function* defaultBeta(dataset: Dataset, given: Job["settings"]): Task<number, FitProgress> {
  const settings = { ...given, epochs: undefined, batchSize: undefined, optimizer: undefined, learningRate: undefined };
  const job = { dataset, settings, loss: given.loss, beta: 0, rho: 0, random: new Random(0), validate: undefined };
  let network = neuronsOf([], dataset.width);
  for (let run = 0; run < PILOT_RUNS; run++) {
    job.beta = NOISE_SHARE * (yield* noiseLevel(job, network));
    const survivors = yield* prune(termsOf(network));
    const start = neuronsOf(withSeedlings(survivors, PILOT_NEURONS, job), dataset.width);
    network = yield* between(
      run / PILOT_RUNS,
      (run + 1) / PILOT_RUNS,
      descend(job, weightDecay(job), start, PILOT_PACE),
    );
  }
  return NOISE_SHARE * (yield* noiseLevel(job, network));
}
