/** The natural sizes of a network's inputs and units, by which every tolerance is free of the caller's units. */
import { dot, sizeDot } from "../../linalg/block.js";
import type { Polytope } from "../polytope.js";
import type { Scale } from "../search/search.js";
import type { LayeredNetwork } from "./evaluator.js";

const { abs, ceil, max, min } = Math;
const INFINITY = Number.POSITIVE_INFINITY;

/** How many units are asked for the distance to their kink. */
const SAMPLE = 32;
/** No input's step may outweigh the rest of a row by more than this, or the rest would pass for rounding. */
const ROW_SPREAD = 1e3;
/** A range this wide stands for no bound, and says nothing of an input's scale. */
const NO_BOUND = 1e20;

export interface Scales extends Scale {
  /** The steepest that the output can be in each input. */
  steepness: Float64Array;
  /** The steepest that the output can be in each hidden unit's z. */
  influence: Float64Array;
  /** The most that each pre-activation, input and row can change when no input moves by more than its step. */
  reach: Float64Array;
}

function quantile(values: number[], share: number): number | undefined {
  return new Float64Array(values).sort()[Math.floor(share * (values.length - 1))];
}

/** How far most kinks are at the most, where a move of 1 changes the pre-activations by `reach`. */
function kinkDistance(network: LayeredNetwork, reach: Float64Array): number {
  const { pre, post } = network.vectors;
  const distances = [];
  for (let j = 0; j < network.output; j += ceil(network.output / SAMPLE)) {
    const distance = max(abs(pre[j]), post[j]) / reach[j];
    if (distance > 0 && distance < INFINITY) distances.push(distance);
  }
  return quantile(distances, 0.75) ?? 1;
}

/** Shortens, in place, the steps of inputs that matter little to the function and much to a row. */
function fitToRows(steps: Float64Array, { rows }: Polytope, y: Float64Array): void {
  for (const { normal } of rows) {
    const terms = [];
    for (let i = 0; i < y.length; i++) if (normal[i] !== 0 && steps[i] > 0) terms.push(abs(normal[i]) * steps[i]);
    const typical = max(abs(dot(normal, y)), quantile(terms.filter(Number.isFinite), 0.5) ?? INFINITY);
    for (let i = 0; i < y.length; i++) steps[i] = min(steps[i], (ROW_SPREAD * typical) / abs(normal[i]));
  }
}

/** The scales near `y`. It leaves the network at `y`, with every slope 1. */
export function measureScales(network: LayeredNetwork, domain: Polytope, y: Float64Array): Scales {
  const { lower, upper, rows } = domain;
  network.forward(y);
  network.vectors.slope.fill(1);
  network.backward("slope");
  const influence = network.vectors.adjoint.slice();
  const steepness = network.terms().slopeTerms.slice();

  const perChange = steepness.map((slope, i) => (1 / slope < INFINITY && lower[i] < upper[i] ? 1 / slope : 0));
  const distance = kinkDistance(network, network.ratesAlong(perChange, "directSize"));
  const steps = steepness.map((slope, i) =>
    min(distance / slope, upper[i] - lower[i] < NO_BOUND ? upper[i] - lower[i] : INFINITY),
  );
  fitToRows(steps, domain, y);
  let change = 0;
  for (let i = 0; i < steps.length; i++) {
    if (steps[i] === INFINITY) steps[i] = 1;
    change = max(change, steps[i] * steepness[i]);
  }
  const firstInput = network.output + 1;
  const reach = new Float64Array(firstInput + steps.length + rows.length);
  reach.set(network.ratesAlong(steps, "directSize"));
  reach.set(steps, firstInput);
  for (const [r, { normal }] of rows.entries()) reach[firstInput + steps.length + r] = sizeDot(normal, steps);
  return { steps, change, steepness, influence, reach };
}
