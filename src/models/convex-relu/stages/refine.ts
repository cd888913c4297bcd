/**
 * Gate refinement. A gate is a direction in which a neuron may point, and the convex program cannot turn it. So the
 * gates are first turned by gradient descent, as the neurons of a ReLU network.
 */
import type { Task } from "../../../common/task.js";
import type { FitProgress } from "../../model.js";
import { between } from "../../training/progress.js";
import { DESCENT, NEURONS, REFINEMENT } from "../defaults.js";
import { type Neurons, unitsOf } from "../network.js";
import type { Context } from "./context.js";
import { descend, objectiveOf, type Pace } from "./descent.js";
import { prune, renew, withNeurons } from "./neurons.js";

const { ceil, floor, max, min } = Math;

interface Candidate {
  network: Neurons;
  objective: number;
}

function* candidateOf(context: Context, network: Neurons): Task<Candidate> {
  return { network, objective: yield* objectiveOf(context, network) };
}

/** One run of descent with `count` neurons, of which the shortest are new. */
function* runOnce(context: Context, start: Neurons, count: number, pace: Pace): Task<Candidate, FitProgress> {
  const end = yield* descend(context, renew(start, count, context.random), pace);
  return yield* candidateOf(context, yield* prune(end));
}

/** Whether more neurons than the budget allows would be of use. */
function isCrowded({ settings }: Context, network: Neurons): boolean {
  return unitsOf(network) > (1 - NEURONS.renewedShare) * settings.gates;
}

/**
 * The best neurons from runs of descent, each of which goes on from the last. Between runs, those that have died or
 * repeat another make room for new ones, which grow only where they violate the dual constraint.
 */
function* runChain(context: Context, start: Candidate, isFitted: boolean): Task<Candidate, FitProgress> {
  const { gates } = context.settings;
  const { rounds, wideRounds, firstRate, lastRate, roundLength, spareNeurons } = REFINEMENT;
  let [best, current] = [start, start];
  for (let round = 0, idle = 0; round < rounds && idle < 2; round++) {
    const room = idle > 0 ? gates : ceil(gates * (1 + max(0, 1 - round / wideRounds)));
    const count = isFitted || round > 0 ? min(room, 2 * unitsOf(current.network) + spareNeurons) : room;
    const learningRate = firstRate * (lastRate / firstRate) ** (round / (rounds - 1));
    const run = runOnce(context, current.network, count, { learningRate, length: roundLength });
    const before = current.objective;
    current = yield* between(round / rounds, (round + 1) / rounds, run);
    const isTight = gates <= REFINEMENT.chainGates && isCrowded(context, current.network);
    idle = current.objective > (1 - REFINEMENT.smallGain) * before && !isTight ? idle + 1 : 0;
    if (unitsOf(current.network) > gates) continue;
    if (current.objective < best.objective) best = current;
    current = best;
  }
  return best;
}

/**
 * At most the budget of neurons, with an objective no higher than that of `network`, which must keep to the budget.
 * If that `isFitted` to the data already, its size says how many neurons are worth trying.
 */
export function* refine(context: Context, network: Neurons, isFitted: boolean): Task<Neurons, FitProgress> {
  const { dataset, settings } = context;
  const start = yield* candidateOf(context, network);
  if (
    min(dataset.count, DESCENT.maxRowsSeen / DESCENT.largeEpochs) * dataset.width * settings.gates >
    REFINEMENT.loneRunWork
  ) {
    const pace = { learningRate: REFINEMENT.loneRunRate, length: REFINEMENT.loneRunLength };
    const end = yield* runOnce(context, network, settings.gates, pace);
    return end.objective < start.objective ? end.network : network;
  }
  const affordable = REFINEMENT.chainGates / settings.gates / max(1, dataset.width / REFINEMENT.chainWidth);
  const chains = min(REFINEMENT.maxChains, max(1, floor(affordable)));
  let best = yield* between(0, 1 / chains, runChain(context, start, isFitted));
  for (let chain = 1; chain < chains && isCrowded(context, best.network); chain++) {
    const bare = yield* candidateOf(context, withNeurons(network, []));
    const found = yield* between(chain / chains, (chain + 1) / chains, runChain(context, bare, false));
    if (found.objective < best.objective) best = found;
  }
  return best.network;
}
