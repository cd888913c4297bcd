import { sizeDot } from "../../linalg/block.js";
import { solveLpWithin } from "../../lp/solve.js";
import type { Evaluator } from "../evaluator/evaluator.js";
import { measureScales } from "../evaluator/scales.js";
import { Polytope } from "../polytope.js";
import { networkProgram } from "../rows.js";
import type { NetworkSearch } from "../search/search.js";

const INFINITY = Number.POSITIVE_INFINITY;

/** The program's own tolerance, and the share of its terms by which a ray must fall to be believed. */
const LP_TOLERANCE = 1e-10;
const CLEAR_FALL = 1e-8;

/**
 * Ends the search as unbounded if the function falls for ever along a ray from `start`. Far out, a network is the ReLU
 * network of its weights without biases, except that a square must not rise at all. That is a linear program.
 */
export function findRay(network: Evaluator, search: NetworkSearch, start: Float64Array): void {
  const { domain } = search;
  const { steps, steepness, influence } = measureScales(network, domain, start);
  const far = (bound: number, open: number): number => (Math.abs(bound) === INFINITY ? open : 0);
  const cone = new Polytope(
    domain.lower.map((bound, i) => far(bound, -steps[i])),
    domain.upper.map((bound, i) => far(bound, steps[i])),
    domain.rows.map(({ normal, lower, upper }) => ({ normal, lower: far(lower, lower), upper: far(upper, upper) })),
  );
  if (cone.lower.every((bound, i) => bound === cone.upper[i])) return;
  const { layers, linear } = network.describe();
  const farLayers = layers.map((layer, index) => ({
    ...layer,
    b: layer.b.map(() => 0),
    activation: { negativeSlope: network.curves[index]?.leastSlope ?? 1 },
  }));
  const program = networkProgram({ layers: farLayers, activation: "relu" }, cone, linear);
  for (let j = 0; j < network.output; j++) {
    const isSquare = network.curves[network.layerOf(j)].kind === "squared";
    if (isSquare && influence[j] > 0) program.colUpper[network.inputs + j] = 0;
  }
  const { status, objective, x } = solveLpWithin(search.budget, program, undefined, LP_TOLERANCE);
  const ray = cone.clamp(x.slice(0, network.inputs));
  const falls = status === "optimal" && objective < -CLEAR_FALL * sizeDot(steepness, steps);
  if (falls && domain.recedesAlong(ray)) search.endWithRay(start, ray);
}
