/**
 * Gate refinement. A gate is a direction in which a neuron may point, and the convex program cannot turn it. So the
 * gates are first turned by gradient descent, as the neurons of a ReLU network.
 */

import type { Task } from "../../common/task.js";
import { addScaled, dot, norm } from "../../solvers/linalg/vectors.js";
import type { FitProgress } from "../model.js";
import { descend, objectiveOf, weightDecay } from "./descent.js";
import { between, type Job } from "./job.js";
import { neuronsOf, type Term, termsOf } from "./network.js";

const { ceil, floor, max, min, sqrt } = Math;

/** The most runs of descent in one chain, and the length of each beside that of a lone run. */
const ROUNDS = 8;
const ROUND_LENGTH = 0.6;
/** A chain begins with twice the budget of neurons, which has fewer bad minima, and sheds the rest in these rounds. */
const WIDE_ROUNDS = 4;
const FIRST_LEARNING_RATE = 0.05;
const LAST_LEARNING_RATE = 0.02;
/** A chain ends after two rounds in a row that gain less than this share, unless its budget is small and in use. */
const SMALL_GAIN = 2e-3;
/** A small budget gets as many chains as so many gates of so many inputs pay for, up to a limit, as long as it is all in use. */
const CHAIN_GATES = 64;
const CHAIN_WIDTH = 16;
const MAX_CHAINS = 5;
/** The length of a new neuron's vector: short, so that it turns to where the residual needs it before it grows. */
const SEEDLING_LENGTH = 0.01;
/** Neurons of one sign that are this near to parallel are one neuron. */
const PARALLEL_COSINE = 0.9999;
/** A neuron this much shorter than the longest has decayed away. */
const DEAD_SHARE = 1e-4;
/** Each round replaces at least this share of the neurons, the shortest ones. */
const RENEWED_SHARE = 0.15;

/** `terms`, filled up to `count` with short neurons that point in uniformly random directions. */
export function withSeedlings(terms: readonly Term[], count: number, { dataset, random }: Job): Term[] {
  const seedlings = Array.from({ length: max(0, count - terms.length) }, (_, j) => ({
    vector: random.normals(dataset.width, SEEDLING_LENGTH / sqrt(dataset.width)),
    sign: j % 2 === 0 ? 1 : -1,
  }));
  return [...terms, ...seedlings];
}

/** The terms from the longest to the shortest, with parallel ones summed and dead ones left out. */
export function* prune(terms: readonly Term[]): Task<Term[]> {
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

interface Candidate {
  terms: readonly Term[];
  objective: number;
}

function* candidateOf(job: Job, terms: readonly Term[]): Task<Candidate> {
  return { terms, objective: yield* objectiveOf(job, weightDecay(job), neuronsOf(terms, job.dataset.width)) };
}

/**
 * The best neurons from runs of descent, each of which goes on from the last. Between runs, those that have died or
 * repeat another make room for new ones, which grow only where they violate the dual constraint.
 */
function* runChain(job: Job, start: readonly Term[]): Task<Candidate, FitProgress> {
  const { gates } = job.settings;
  let best = yield* candidateOf(job, start);
  let current = best;
  for (let round = 0, idle = 0; round < ROUNDS && idle < 2; round++) {
    const room = idle > 0 ? gates : ceil(gates * (1 + max(0, 1 - round / WIDE_ROUNDS)));
    const survivors = current.terms.slice(0, room - floor(RENEWED_SHARE * room + 0.5));
    const neurons = neuronsOf(withSeedlings(survivors, room, job), job.dataset.width);
    const learningRate = FIRST_LEARNING_RATE * (LAST_LEARNING_RATE / FIRST_LEARNING_RATE) ** (round / (ROUNDS - 1));
    const run = descend(job, weightDecay(job), neurons, { learningRate, length: ROUND_LENGTH });
    const terms = yield* prune(termsOf(yield* between(round / ROUNDS, (round + 1) / ROUNDS, run)));
    const before = current.objective;
    current = yield* candidateOf(job, terms);
    const isSettled = current.objective > (1 - SMALL_GAIN) * before && !(gates <= CHAIN_GATES && isCrowded(job, terms));
    idle = isSettled ? idle + 1 : 0;
    if (terms.length > gates) continue;
    if (current.objective < best.objective) best = current;
    current = best;
  }
  return best;
}

/** Whether more neurons than the budget allows would be of use. */
function isCrowded({ settings }: Job, terms: readonly Term[]): boolean {
  return terms.length > (1 - RENEWED_SHARE) * settings.gates;
}

/** At most the budget of neurons, whose objective is no higher than that of `start`. */
export function* refine(job: Job, start: readonly Term[]): Task<readonly Term[], FitProgress> {
  const chains = min(
    MAX_CHAINS,
    max(1, floor(CHAIN_GATES / job.settings.gates / max(1, job.dataset.width / CHAIN_WIDTH))),
  );
  let best = yield* between(0, 1 / chains, runChain(job, start));
  for (let chain = 1; chain < chains && isCrowded(job, best.terms); chain++) {
    const found = yield* between(chain / chains, (chain + 1) / chains, runChain(job, []));
    if (found.objective < best.objective) best = found;
  }
  return best.terms;
}
