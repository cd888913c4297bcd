import { Op } from "../../../tensor/assembly/codes.js";
import { mapInto } from "../../../tensor/compute/elementwise.js";
import { multiplyInto, transposed } from "../../../tensor/compute/matmul.js";
import { scoped, type Workspace } from "../../../tensor/memory/arena.js";
import { Tensor } from "../../../tensor/tensor.js";
import { dot } from "../../linalg/block.js";
import type { LayeredNetwork } from "../evaluator/evaluator.js";
import { measureScales } from "../evaluator/scales.js";
import type { Polytope } from "../polytope.js";
import { type Cut, type Search, VALUE_ROUNDING } from "../search/search.js";
import { QuadraticProgram } from "./quadratic.js";

const { abs, max, min, sqrt } = Math;

/** The damping at first and at the least, as shares of what one step of an input can do to the output. */
const FIRST_DAMPING = 1e-3;
const LEAST_DAMPING = 1e-30;
/** The share by which the Hessian's diagonal is raised, so that rounding leaves it positive definite. */
const DEFINITE = 1e-13;
/** A step must gain this share of what its slope promises (Armijo's rule). */
const SUFFICIENT = 0.01;
/** The shortest and the longest multiple of a step that is tried. */
const SHORTEST = 1e-12;
const LONGEST = 64;
/**
 * If the infimum lies at infinity, a bound needs the slopes that are on their way to 0 to be 0. Where they end and the
 * merely small ones begin is not known, so the steps try these thresholds in turn.
 */
const SATURATED = [1e-14, 1e-20, 1e-11];

/**
 * Damped Newton steps on a softplus network over a polytope. Each step also gives a cut that is level over the domain
 * and lies under the function by about the gain that the step expects, so the gap closes quadratically too.
 */
export class Newton {
  private readonly program: QuadraticProgram;
  /** By unit, the root of adjoint·g″(a): the output's curvature in that pre-activation. */
  private readonly roots: Float64Array;

  constructor(
    private readonly network: LayeredNetwork,
    private readonly domain: Polytope,
    workspace: Workspace,
  ) {
    this.program = new QuadraticProgram(domain, workspace);
    this.roots = new Float64Array(network.output + 1);
  }

  /** Takes at most `count` steps from `start`, a point of the domain. */
  run(search: Search, start: Float64Array, count: number): void {
    const { network, program } = this;
    const y = start.slice();
    search.scale = measureScales(network, this.domain, y);
    const { steps, change } = search.scale;
    let damping = FIRST_DAMPING;
    for (let left = count; left > 0 && search.proceed(); left--) {
      const cut = network.cutAt(y);
      const gradient = cut.slope.slice();
      this.buildModel(gradient, steps, damping * (change || 1));
      program.solve(y, steps, search);
      const move = steps.map((step, i) => step * program.position[i]);
      search.prove(this.predictedCut(cut, move, SATURATED[left % SATURATED.length]), program.rowDuals);
      const length = this.searchLine(search, y, cut, dot(gradient, move));
      if (length === 0) return;
      damping = max(length < 1 ? damping / length : damping / (30 * length), LEAST_DAMPING);
    }
  }

  /** The Hessian is Σ adjoint·g″(a)·∇a·∇aᵀ over the hidden units. It goes to the program in multiples of `steps`. */
  private buildModel(gradient: Float64Array, steps: Float64Array, damping: number): void {
    const { network, roots, program } = this;
    const { inputs, output, sharpness } = network;
    const { adjoint, slope } = network.vectors;
    for (let j = 0; j < output; j++) roots[j] = sqrt(adjoint[j] * sharpness * slope[j] * (1 - slope[j]));
    for (let i = 0; i < inputs; i++) program.gradient[i] = steps[i] * gradient[i];
    scoped(() => {
      const rates = network.jacobian();
      mapInto(rates, Op.Mul, rates, new Tensor(steps, [inputs, 1]));
      mapInto(rates, Op.Mul, rates, new Tensor(roots, [output + 1]));
      multiplyInto(program.hessian, rates, transposed(rates));
    });
    const { data } = program.hessian;
    for (let at = 0; at < inputs * inputs; at += inputs + 1) data[at] += DEFINITE * data[at] + damping;
  }

  /** The cut whose multipliers are those at the end of `move`, to first order. Its slope is gradient + Hessian·move. */
  private predictedCut({ valueTerms, slopeTerms }: Cut, move: Float64Array, saturated: number): Cut {
    const { network, roots } = this;
    const { shift, adjoint, multiplier } = network.vectors;
    const rates = network.ratesAlong(move);
    for (let j = 0; j < roots.length; j++) shift[j] = -roots[j] * roots[j] * rates[j];
    network.backward("slope");
    shift.fill(0);
    const slopes = roots.map((_, j) =>
      multiplier[j] > saturated * abs(adjoint[j]) ? min(multiplier[j] / abs(adjoint[j]), 1) : 0,
    );
    return network.cutBySlopes(slopes, { valueTerms, slopeTerms });
  }

  /** Moves `y` along the line to the program's target, on which the slope is `descent`. Returns the multiple taken. */
  private searchLine(search: Search, y: Float64Array, { value, valueTerms }: Cut, descent: number): number {
    const { network, domain } = this;
    const { target } = this.program;
    const from = y.slice();
    let reached = value;
    const tryLength = (length: number, goal: number): boolean => {
      const point = from.map((entry, i) => (length === 1 ? target[i] : entry + length * (target[i] - entry)));
      // Up to the target, a point can be outside only by rounding.
      if (length > 1 ? domain.violation(domain.clamp(point)) > 0 : domain.enter(point) !== undefined) return false;
      const cut = network.cutBelow(point, goal);
      if (cut === undefined) return false;
      search.offer(cut);
      y.set(point);
      reached = cut.value;
      return true;
    };

    const rounding = VALUE_ROUNDING * valueTerms;
    let length = 1;
    while (!tryLength(length, value + SUFFICIENT * length * descent + rounding)) {
      length /= 4;
      if (length < SHORTEST || !search.hasTime()) return 0;
    }
    // A quadratic gains half of what its slope promises. A function that gains clearly more is flattening out.
    const isFlattening = length === 1 && reached < value + 0.6 * descent;
    while (isFlattening && length < LONGEST && search.isOpen && tryLength(2 * length, reached - rounding)) length *= 2;
    return length;
  }
}
