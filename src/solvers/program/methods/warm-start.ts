/**
 * Warm starts. A cut holds only for its own term, but the point where it touches is good for any similar term. So a
 * result keeps points, and each term of the next program takes those of the term that it is most like.
 */
import type { ConvexProgram } from "../lowering/convex-program.js";
import type { Term } from "../lowering/term.js";
import type { Tangent } from "./cuts.js";

const { abs, min } = Math;

/** The most terms that a step of a rolling horizon is taken to have. */
const MAX_SHIFT = 32;
/** Cuts that have been slack for more rounds than this are not worth their rows. */
const MAX_AGE = 1;

interface Trace {
  /** Numbers that describe the term and its surroundings. */
  features: number[];
  /** Its inputs at the solution, and where its last cuts touch. */
  solution: number[];
  points: number[][];
}

/** What a result keeps for the next solve. */
export interface Memory {
  x: Float64Array;
  traces: Trace[];
}

/** A first point, and for each term the points at which to cut. */
export interface Hints {
  x: Float64Array;
  points: number[][][];
}

/** For each term: its function, its constant arguments, and the costs and right-hand sides that bear on its columns. */
function featuresOf({ terms, rows, cost, lower, upper }: ConvexProgram): number[][] {
  const finite = (bound: number): number => (Number.isFinite(bound) ? bound : 0);
  const sides = cost.map((_, j) => finite(lower[j]) + finite(upper[j]));
  for (const row of rows) for (const j of row.indices) sides[j] += finite(row.lower) + finite(row.upper);
  return terms.map(({ f, values, varying, indices }) => {
    let constants = values.reduce(
      (sum, value, slot) => (varying.some((own) => own.slot === slot) ? sum : sum + value),
      0,
    );
    for (const { offset } of varying) constants += offset;
    return [f.fingerprint, constants, ...indices.flatMap((j) => [cost[j], sides[j]])];
  });
}

/** From 0 for equal features to 1 for terms that do not fit at all. */
function distance(features: number[], trace: Trace | undefined): number {
  if (trace?.features.length !== features.length) return 1;
  let total = 0;
  for (const [k, own] of features.entries()) {
    const other = trace.features[k];
    if (own !== other) total += abs(own - other) / (abs(own) + abs(other));
  }
  return total / (total + 1);
}

export function remember(program: ConvexProgram, x: Float64Array, cuts: readonly Tangent[]): Memory {
  const features = featuresOf(program);
  const traces = new Map<Term, Trace>();
  for (const [k, term] of program.terms.entries()) {
    traces.set(term, { features: features[k], solution: term.inputs.map((j) => x[j]), points: [] });
  }
  for (const { term, point, age } of cuts) if (age <= MAX_AGE) traces.get(term)?.points.push(point);
  return { x, traces: [...traces.values()] };
}

/** In a rolling horizon each term is like the one that came a fixed number later. That number is found by trial. */
export function hintsFrom({ x: oldX, traces }: Memory, program: ConvexProgram): Hints {
  const features = featuresOf(program);
  let [shift, leastMisfit] = [0, Number.POSITIVE_INFINITY];
  for (let trial = 0; trial <= min(MAX_SHIFT, traces.length / 2); trial++) {
    const count = features.length - trial;
    let misfit = 0;
    for (let k = 0; k < count; k++) misfit += distance(features[k], traces[k + trial]) / count;
    if (count > 0 && misfit < leastMisfit) [shift, leastMisfit] = [trial, misfit];
  }
  const x = new Float64Array(program.cost.length);
  x.set(oldX.subarray(0, program.variables));
  const points = program.terms.map(({ inputs }, k) => {
    const isShifted = distance(features[k], traces[k + shift]) <= distance(features[k], traces[k]);
    const trace = traces[isShifted ? k + shift : k];
    if (distance(features[k], trace) === 1) return [];
    for (const [i, j] of inputs.entries()) x[j] = trace.solution[i];
    return trace.points;
  });
  return { x, points };
}
