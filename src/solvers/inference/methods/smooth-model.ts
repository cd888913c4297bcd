import type { Budget } from "../../../common/budget.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import type { Cut } from "../cut.js";
import type { Evaluator } from "../evaluator/evaluator.js";
import type { NetworkScales } from "../evaluator/scales.js";
import type { Polytope } from "../polytope.js";
import { QuadraticProgram } from "./quadratic.js";

/** The share by which the Hessian's diagonal is raised, so that rounding leaves it positive definite. */
const DEFINITE = 1e-13;

/** The second-order model of a network without kinks at one point, minimised over the domain. */
export class SmoothModel extends QuadraticProgram {
  protected scales!: NetworkScales;

  constructor(
    protected readonly network: Evaluator,
    domain: Polytope,
    workspace: Workspace,
    extraConstraints = 0,
  ) {
    super(domain, workspace, extraConstraints);
  }

  /**
   * Builds the model at the network's last cut and solves it. Each input's curvature is at least `damping`, as a share
   * of the function's change. Returns the change that the move to `target` makes in the model's first-order part.
   */
  solveAt({ point, slope }: Cut, scales: NetworkScales, damping: number, budget: Budget): number {
    const { network } = this;
    const { steps, change } = scales;
    const { data } = this.hessian;
    this.scales = scales;
    const gradient = this.smoothGradient(point, slope);
    for (let i = 0; i < steps.length; i++) this.gradient[i] = gradient[i] *= steps[i];
    if (this.measureCurvatures()) network.writeHessian(this.hessian, steps);
    else data.fill(0);
    for (let i = 0, at = 0; i < steps.length; i++, at += steps.length + 1) {
      data[at] += DEFINITE * data[at] + Math.max(network.quadratic * steps[i] * steps[i], damping * (change || 1));
    }
    this.solve(point, steps, budget);
    return this.firstOrderChange(gradient, this.position);
  }

  /** The gradient of the part that the model takes as a quadratic, as a new array. */
  protected smoothGradient(_point: Float64Array, slope: Float64Array): Float64Array {
    return slope.slice();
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
