import type { Budget } from "../../../common/budget.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import { dotAt, largestMagnitude } from "../../linalg/vectors.js";
import type { Cut } from "../cut.js";
import type { Evaluator } from "../evaluator/evaluator.js";
import type { NetworkScales } from "../evaluator/scales.js";
import type { Polytope } from "../polytope.js";
import { ActiveSetMethod, FREE } from "./quadratic.js";

/** The share by which the Hessian's diagonal is raised, so that rounding leaves it positive definite. */
const DEFINITE = 1e-13;
/** An equation that the free directions move by less than this share of their size follows from the others. */
const INDEPENDENT = 1e-10;

/** The second-order model of a network without kinks at one point, minimised over the domain. */
export class SmoothModel extends ActiveSetMethod {
  protected scales!: NetworkScales;

  constructor(
    protected readonly network: Evaluator,
    domain: Polytope,
    workspace: Workspace,
    extraConstraints = 0,
  ) {
    super(domain, workspace, extraConstraints);
  }

  /** Builds the model at the network's last cut. Each input's curvature is at least `damping` times the change. */
  protected buildAt({ point, slope }: Cut, scales: NetworkScales, damping: number): void {
    const { network } = this;
    const { steps, change } = scales;
    const { data } = this.hessian;
    this.scales = scales;
    const gradient = this.smoothGradient(point, slope);
    for (let i = 0; i < steps.length; i++) this.gradient[i] = gradient[i] * steps[i];
    if (this.measureCurvatures()) network.writeHessian(this.hessian, steps);
    else data.fill(0);
    for (let i = 0, at = 0; i < steps.length; i++, at += steps.length + 1) {
      data[at] += DEFINITE * data[at] + Math.max(network.quadratic * steps[i] * steps[i], damping * (change || 1));
    }
  }

  /** Builds and solves the model. Returns the change that the move to `target` makes in its first-order part. */
  solveAt(cut: Cut, scales: NetworkScales, damping: number, budget: Budget): number {
    this.buildAt(cut, scales, damping);
    const gradient = this.gradient.slice();
    this.reset(cut.point, scales.steps);
    this.resume(cut.point, scales.steps, budget);
    return this.firstOrderChange(gradient, this.position);
  }

  /**
   * After a solve, writes the `direction` that keeps the tight constraints still and for which H·direction differs from
   * `force` only by multiples of their gradients, and returns those multiples by constraint. It has no part along
   * which the curvature is only the solve's `damping`.
   */
  respondTo(force: Float64Array, direction: Float64Array, damping: number): Float64Array {
    const { block, active, position, lower, upper, directions, units } = this;
    const { hessian, product, factors, isFree, move, ones } = block.vectors;
    const { steps, change } = this.scales;
    // The solve has left alone any input with no slope, and any equation with no multiplier.
    for (const [k, c] of active.entries())
      if (c !== FREE && position[c] > lower[c] && position[c] < upper[c]) this.release(k);
    for (let c = 0; c < position.length; c++) {
      if (lower[c] < upper[c]) continue;
      if (directions.some((rates, k) => isFree[k] && Math.abs(rates[c]) > INDEPENDENT * largestMagnitude(rates)))
        this.hold(c);
    }
    for (let i = 0; i < steps.length; i++) product[i] = steps[i] * force[i];
    block.dotRows(factors, block.vectors.directions, product, isFree);
    for (const [k, rates] of directions.entries()) {
      if (damping * (change || 1) * dotAt(rates, 0, rates, 0, steps.length) > 0.5) factors[k] = 0;
    }
    block.combineRows(move.fill(0), block.vectors.directions, factors);
    for (let i = 0; i < steps.length; i++) {
      direction[i] = steps[i] * move[i];
      factors[i] = -move[i];
    }
    block.combineRows(product, hessian, factors);
    block.dotRows(factors, block.vectors.directions, product, ones);
    const multipliers = new Float64Array(position.length);
    for (const [k, c] of active.entries()) if (c !== FREE) multipliers[c] = factors[k] / units[c];
    return multipliers;
  }

  /** The gradient of the part that the model takes as a quadratic. */
  protected smoothGradient(_point: Float64Array, slope: Float64Array): Float64Array {
    return slope;
  }

  /** Says whether any unit is curved. */
  protected measureCurvatures(): boolean {
    this.network.measureCurvatures();
    return true;
  }

  /** The slope of each unit at the target, to first order. */
  predictedSlopes(saturated: number): Float64Array {
    const { network, position } = this;
    network.anticipate(network.ratesAlong(this.scales.steps.map((step, i) => step * position[i])));
    network.backwardHolding([], [], true);
    return network.dualSlopes(saturated);
  }

  /** The cut of those slopes, whose own slope is gradient + Hessian·move. */
  predictedCut(terms: Cut, saturated: number): Cut {
    return this.network.cutBySlopes(this.predictedSlopes(saturated), terms);
  }

  /** A point near the target that is likely to be better, if one is known. It moves the network. */
  correctedTarget(): Float64Array | undefined {
    return undefined;
  }
}
