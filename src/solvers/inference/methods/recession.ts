import { sizeOf } from "../../../tensor/shape.js";
import { sizeDot } from "../../linalg/block.js";
import { solveLpWithin } from "../../lp/solve.js";
import type { NetworkScales } from "../evaluator/scales.js";
import { forEachInColumn, type LinearMap, layoutOf, windowsOf } from "../layout.js";
import { type ConvexNetwork, curvesOf } from "../network.js";
import { Polytope } from "../polytope.js";
import { networkProgram } from "../rows.js";
import type { NetworkSearch } from "../search/search.js";

/** The program's own tolerance, and the share of its terms by which a ray must fall to be believed. */
const LP_TOLERANCE = 1e-10;
const CLEAR_FALL = 1e-8;

/** Gives each squared unit that reaches the output the upper bound 0. The units' columns are the last of `colUpper`. */
function holdSquaresDown(network: ConvexNetwork, colUpper: Float64Array): void {
  const [layouts, curves] = [layoutOf(network), curvesOf(network)];
  let reaching = new Set([0]);
  for (let layer = curves.length - 1, end = colUpper.length; layer >= 0; layer--) {
    const [above, units, windows] = [reaching, sizeOf(layouts[layer].units), windowsOf(layouts[layer])];
    const size = windows.length / units;
    reaching = new Set();
    end -= units;
    for (let j = 0; j < units; j++) {
      let reaches = false;
      forEachInColumn(layouts[layer + 1].fromBelow as LinearMap, j, (sum, weight) => {
        reaches ||= weight > 0 && above.has(sum);
      });
      if (!reaches) continue;
      for (const sum of windows.subarray(j * size, (j + 1) * size)) reaching.add(sum);
      if (curves[layer].kind === "squared") colUpper[end + j] = 0;
    }
  }
}

/**
 * Ends the search as unbounded if f(y) + linear·y falls for ever along a ray from `start`. Far out, a network is the ReLU
 * network of its weights without biases, except that a square must not rise at all. That is a linear program.
 */
export function findRay(
  network: ConvexNetwork,
  linear: Float64Array,
  { steps, steepness }: Pick<NetworkScales, "steps" | "steepness">,
  search: NetworkSearch,
  start: Float64Array,
): void {
  const { domain } = search;
  const far = (bound: number, open: number): number => (Number.isFinite(bound) ? 0 : open);
  const cone = new Polytope(
    domain.lower.map((bound, i) => far(bound, -steps[i])),
    domain.upper.map((bound, i) => far(bound, steps[i])),
    domain.rows.map(({ normal, lower, upper }) => ({ normal, lower: far(lower, lower), upper: far(upper, upper) })),
  );
  if (cone.lower.every((bound, i) => bound === cone.upper[i])) return;
  // `networkProgram` takes any curve as the two lines of its least slope and of 1.
  const layers = network.layers.map((layer) => ({ ...layer, b: layer.b.map(() => 0) }));
  const program = networkProgram({ ...network, layers }, cone, linear);
  holdSquaresDown(network, program.colUpper);
  const { status, objective, x } = solveLpWithin(search.budget, program, undefined, LP_TOLERANCE);
  const ray = cone.clamp(x.slice(0, steps.length));
  const falls = status === "optimal" && objective < -CLEAR_FALL * sizeDot(steepness, steps);
  if (falls && domain.recedesAlong(ray)) search.endWithRay(start, ray);
}
