/**
 * The simplex method for a layered piecewise-linear convex function over a polytope. It works in the space of the
 * inputs: a basis is as many kinks and bounds as there are inputs, however many units there are.
 */

import { measureScales, type Scales } from "../evaluator/scales.js";
import type { Search } from "../search/search.js";
import { backwardHeld, certifyPoint, certifyRay, refineCosts } from "./certificates.js";
import { RatioTest } from "./ratio-test.js";
import type { Tableau } from "./tableau.js";

const { abs, max, min } = Math;
const INFINITY = Number.POSITIVE_INFINITY;

/**
 * The perturbation of each attempt. The first is far enough above rounding to keep pivots safe; the later ones resolve
 * what it blurs, each from a fresh tableau at the last point.
 */
const PERTURBATIONS = [1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15];
/** An edge is flat if its slope over its length is below this share of the perturbation. */
const FLAT = 0.01;
/** A hinge is at its end if its room is below this share of the perturbation. */
const TIGHT = 0.01;
/** A pivot that is not needed is made only if it is at least this share of its hinge's reach. */
const SAFE_PIVOT = 1e-5;
/** An attempt seldom needs two pivots for each hinge. One that takes this many has lost its accuracy. */
const PIVOTS_PER_HINGE = 50;

/** A way down: an edge, the direction along it, and the rate at which the output falls beyond what counts as flat. */
interface Descent {
  edge: number;
  sign: number;
  rate: number;
}

/** The steepest edge, if any leads down. A tight unit may leave on either side of its kink. */
function steepestEdge(tableau: Tableau, { influence }: Scales, flat: number): Descent | undefined {
  const { network, held, edges, roomUp, roomDown, firstOuter } = tableau;
  const { output, negativeSlope } = network;
  const { adjoint } = network.vectors;
  // In the last hidden layer a unit's adjoint is its influence, which never changes.
  if (firstOuter > 0) backwardHeld(tableau, false);
  let best: Descent | undefined;
  let steepest = 0;
  for (let edge = 0; edge < held.length; edge++) {
    const hinge = held[edge];
    const cost = edges[edge][output];
    // What it costs to pass the end: the bend of a kink, and no price is enough for a bound.
    const toll = hinge < output ? (1 - negativeSlope) * (hinge < firstOuter ? adjoint : influence)[hinge] : INFINITY;
    const up = roomUp[hinge] > 0 ? -cost : -cost - toll;
    const down = roomDown[hinge] > 0 ? cost : cost - toll;
    const length = tableau.length(edge);
    const rate = max(up, down) - flat * length;
    if (rate > steepest * length && length > 0) {
      steepest = rate / length;
      best = { edge, sign: up > down ? 1 : -1, rate };
    }
  }
  return best;
}

/** Holds the hinges on which the point already rests. At an earlier minimiser, that restores its basis. */
function holdTight(tableau: Tableau, { reach, influence }: Scales, perturbation: number, search: Search): void {
  const { roomUp, roomDown, edgeOf, held, edges } = tableau;
  for (let hinge = roomUp.length - 1; hinge >= 0; hinge--) {
    if (edgeOf[hinge] >= 0 || min(roomUp[hinge], roomDown[hinge]) > TIGHT * perturbation * reach[hinge]) continue;
    let best = -1;
    let largest = SAFE_PIVOT * reach[hinge];
    for (let edge = 0; edge < held.length; edge++) {
      const size = abs(edges[edge][hinge]) * reach[held[edge]];
      if (size > largest && !tableau.isTight(held[edge])) [best, largest] = [edge, size];
    }
    if (best < 0 || !search.hasTime()) continue;
    tableau.move(best, 0, hinge, influence);
    tableau.pivot(best, hinge);
  }
}

/** Pivots until no edge leads down or the search ends; or returns an edge that leads down without end. */
function descend(tableau: Tableau, scales: Scales, perturbation: number, search: Search): Descent | undefined {
  const { held, roomUp, roomDown } = tableau;
  const test = new RatioTest(tableau, scales, perturbation);
  for (let pivots = 0; pivots < PIVOTS_PER_HINGE * roomUp.length; pivots++) {
    let descent = steepestEdge(tableau, scales, FLAT * perturbation);
    if (descent === undefined) {
      refineCosts(tableau);
      descent = steepestEdge(tableau, scales, FLAT * perturbation);
    }
    if (descent === undefined || !search.proceed(tableau.value)) return undefined;

    const { edge, sign, rate } = descent;
    if ((sign > 0 ? roomUp : roomDown)[held[edge]] <= 0) tableau.cross(edge);
    test.run(edge, sign, rate);
    if (test.arrival < 0) return descent;
    tableau.move(edge, sign * test.distance, test.arrival, scales.influence);
    tableau.pivot(edge, test.arrival);
  }
  return undefined;
}

/** Minimises the tableau's network from the search's best point. If rounding defeats it, the search stays open. */
export function minimizeByPivoting(tableau: Tableau, search: Search): void {
  const { network, domain } = tableau;
  for (const perturbation of PERTURBATIONS) {
    if (!search.isOpen) return;
    const scales = measureScales(network, domain, search.y);
    search.scale = scales;
    tableau.reset(search.y, scales);
    holdTight(tableau, scales, perturbation, search);
    const endless = descend(tableau, scales, perturbation, search);
    if (endless === undefined) certifyPoint(tableau, search);
    else certifyRay(tableau, scales, endless.edge, endless.sign, search);
  }
}
