/**
 * Gate refinement. A gate is a direction in which a neuron may point, and the convex program cannot turn it. So the
 * gates are first turned by gradient descent, as the neurons of a ReLU network.
 */
import { addScaled, dot, norm } from "../../solvers/proximal/vectors.js";
import type { Task } from "../../tensor/task.js";
import type { FitProgress } from "../model.js";
import { descend, objectiveOf, weightDecay } from "./descent.js";
import { between, type Job } from "./job.js";
import { neuronsOf, type Term, termsOf } from "./network.js";

const { ceil, max, sqrt } = Math;

const ROUNDS = 4;
/** The length of a round, beside that of a single run on the non-convex problem. */
const ROUND_LENGTH = 0.4;
export const NEURON_LEARNING_RATE = 0.03;
/** The length of a new neuron's vector: short, so that it turns to where the residual needs it before it grows. */
const SEEDLING_LENGTH = 0.01;
/** Neurons of one sign that are this near to parallel are one neuron. */
const PARALLEL_COSINE = 0.9999;
/** A neuron this much shorter than the longest has decayed away. */
const DEAD_SHARE = 1e-4;
/** Each round replaces at least this share of the neurons, the shortest ones. */
const RENEWED_SHARE = 0.15;

/** `terms`, filled up to the budget with short neurons that point in uniformly random directions. */
export function withSeedlings(terms: readonly Term[], { dataset, settings, random }: Job): Term[] {
  const seedlings = Array.from({ length: max(0, settings.gates - terms.length) }, (_, j) => ({
    vector: random.normals(dataset.width, SEEDLING_LENGTH / sqrt(dataset.width)),
    sign: j % 2 === 0 ? 1 : -1,
  }));
  return [...terms, ...seedlings];
}

/** The terms from the longest to the shortest, with parallel ones summed and dead ones left out. */
function* prune(terms: readonly Term[]): Task<Term[]> {
  const byLength = (a: Term, b: Term): number => norm(b.vector) - norm(a.vector);
  const sorted = terms.toSorted(byLength);
  const kept: Term[] = [];
  for (const { vector, sign } of sorted) {
    const length = norm(vector);
    if (length <= DEAD_SHARE * norm(sorted[0].vector)) break;
    const twin = kept.find(
      (other) => other.sign === sign && dot(other.vector, vector) > PARALLEL_COSINE * length * norm(other.vector),
    );
    if (twin) addScaled(twin.vector, 1, vector);
    else kept.push({ vector: vector.slice(), sign });
    yield;
  }
  return kept.sort(byLength);
}

/**
 * The best neurons from a few runs of descent, each of which goes on from the best so far. Between runs, those that
 * have died or repeat another make room for new ones, which grow only where they violate the dual constraint.
 */
export function* refine(job: Job, start: readonly Term[]): Task<Term[], FitProgress> {
  const { width } = job.dataset;
  const descent = weightDecay(job);
  let best = [...start];
  let least = yield* objectiveOf(job, descent, neuronsOf(best, width));
  for (let round = 0; round < ROUNDS; round++) {
    const survivors = best.slice(0, job.settings.gates - ceil(RENEWED_SHARE * job.settings.gates));
    const neurons = neuronsOf(withSeedlings(survivors, job), width);
    const run = descend(job, descent, neurons, { learningRate: NEURON_LEARNING_RATE, length: ROUND_LENGTH });
    const terms = yield* prune(termsOf(yield* between(round / ROUNDS, (round + 1) / ROUNDS, run)));
    const objective = yield* objectiveOf(job, descent, neuronsOf(terms, width));
    if (objective < least) [best, least] = [terms, objective];
  }
  return best;
}
