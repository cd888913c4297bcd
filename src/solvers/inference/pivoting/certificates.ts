/** Turns a final tableau into a proof, which is checked on the weights themselves and owes nothing to the tableau. */
import { dot, sizeDot } from "../../linalg/block.js";
import type { Scales } from "../evaluator/scales.js";
import { type Search, SLOPE_ROUNDING } from "../search/search.js";
import type { Tableau } from "./tableau.js";

const { abs, max, min } = Math;

/** An entry of a ray below this share of the largest, both in steps, is rounding. */
const RAY_ROUNDING = 1e-12;

/**
 * Fills the network's adjoints and multipliers with the held units kept still: each one's reduced cost is taken from
 * its multiplier. With `everyUnit` false, only what is needed for the adjoints of the held units is computed.
 */
export function backwardHeld({ network, held, edges }: Tableau, everyUnit: boolean): void {
  const { output, starts } = network;
  const { shift, mask, slope } = network.vectors;
  mask.set(slope);
  if (!everyUnit) mask.fill(0, 0, starts[1]);
  for (let k = 0; k < held.length; k++) {
    if (held[k] >= output) continue;
    shift[held[k]] = edges[k][output];
    mask[held[k]] = 1;
  }
  network.backward("mask");
  for (let k = 0; k < held.length; k++) if (held[k] < output) shift[held[k]] = 0;
}

/** Removes the drift from the reduced costs, by one step of iterative refinement against the weights. */
export function refineCosts(tableau: Tableau): void {
  const { network, domain, held, edges, firstInput, firstRow } = tableau;
  backwardHeld(tableau, true);
  const residual = network.gradient();
  for (const [k, hinge] of held.entries()) {
    const cost = edges[k][network.output];
    if (hinge >= firstRow) {
      const { normal } = domain.rows[hinge - firstRow];
      for (let i = 0; i < normal.length; i++) residual[i] -= cost * normal[i];
    } else if (hinge >= firstInput) {
      residual[hinge - firstInput] -= cost;
    }
  }
  for (const [k, edge] of edges.entries()) edge[network.output] += dot(residual, tableau.direction(k));
}

/** The dual solution: a slope for each unit, between its two if it is tight, and a multiplier for each row. */
function dualSolution(tableau: Tableau): { slopes: Float64Array; rowDuals: Float64Array } {
  const { network, held, edges, firstRow } = tableau;
  const { adjoint, multiplier, slope } = network.vectors;
  backwardHeld(tableau, true);
  const slopes = slope.slice();
  const rowDuals = new Float64Array(tableau.domain.rows.length);
  for (const [k, hinge] of held.entries()) {
    if (hinge >= firstRow) rowDuals[hinge - firstRow] = edges[k][network.output];
    else if (hinge < network.output && adjoint[hinge] > 0) {
      slopes[hinge] = min(max(multiplier[hinge] / adjoint[hinge], network.negativeSlope), 1);
    }
  }
  return { slopes, rowDuals };
}

/** Moves the point to where the tight hinges are exactly at their ends, undoing perturbation and drift. */
function settle(tableau: Tableau): void {
  const { network, domain, y, held, edges, firstInput, firstRow } = tableau;
  const pre = network.extendPiece(y);
  const levelOf = (hinge: number): number => {
    if (hinge >= firstRow) return dot(domain.rows[hinge - firstRow].normal, y);
    return hinge < firstInput ? pre[hinge] : y[hinge - firstInput];
  };
  const errors = Array.from(held, (hinge) => (tableau.isTight(hinge) ? levelOf(hinge) - tableau.tightEnd(hinge) : 0));
  for (let k = 0; k < held.length; k++) {
    for (let i = 0; errors[k] !== 0 && i < y.length; i++) y[i] -= errors[k] * edges[k][firstInput + i];
  }
  for (const hinge of held) {
    if (hinge >= firstInput && hinge < firstRow && tableau.isTight(hinge))
      y[hinge - firstInput] = tableau.tightEnd(hinge);
  }
  domain.clamp(y);
}

/** Gives the search the tableau's point and the bound of its multipliers. The tableau needs a `reset` afterwards. */
export function certifyPoint(tableau: Tableau, search: Search): void {
  const { network, y, edgeOf } = tableau;
  const { slope } = network.vectors;
  const { slopes, rowDuals } = dualSolution(tableau);
  settle(tableau);
  if (search.domain.violation(y) > 0) search.domain.enter(y);
  network.forward(y);
  // A unit at its kink adds its rounding whichever side it is on.
  for (let j = 0; j < network.output; j++) slope[j] = edgeOf[j] >= 0 ? 1 : max(slope[j], slopes[j]);
  network.switchOnDoubtful();
  network.backward("slope");
  const cut = network.cutBySlopes(slopes, network.terms());
  search.offer(cut);
  search.prove(cut, rowDuals);
}

/**
 * Ends the search as unbounded if the function does fall for ever along an edge. The tableau needs a `reset`
 * afterwards.
 */
export function certifyRay(tableau: Tableau, { steps }: Scales, edge: number, sign: number, search: Search): void {
  const { network } = tableau;
  const direction = tableau.direction(edge);
  const speed = direction.reduce(
    (fastest, rate, i) => (steps[i] > 0 ? max(fastest, abs(rate) / steps[i]) : fastest),
    0,
  );
  const ray = direction.map((rate, i) => (abs(rate) > RAY_ROUNDING * speed * steps[i] ? (sign * rate) / speed : 0));
  const farSlope = network.forward(ray, false);
  network.backward("slope");
  const noise = SLOPE_ROUNDING * sizeDot(network.terms().slopeTerms, ray);
  if (farSlope < -noise && search.domain.recedesAlong(ray)) search.endWithRay(search.y, ray);
}
