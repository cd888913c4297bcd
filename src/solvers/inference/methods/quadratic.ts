import type { Workspace } from "../../../tensor/memory/arena.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { Block, dot, rowsOf, sizeDot } from "../../linalg/block.js";
import type { Polytope } from "../polytope.js";
import type { Search } from "../search/search.js";

const { abs, max, sqrt } = Math;

/** A rate below this share of the fastest input's is rounding, and stops no move. */
const SMALL_RATE = 1e-13;
/** A slope below this share of its terms is rounding. */
const SMALL_SLOPE = 1e-15;
/** A solve seldom needs two steps for each constraint. One that takes this many is cycling. */
const STEPS_PER_CONSTRAINT = 5;
const FREE = -1;

type Name = "hessian" | "directions" | "gradient" | "move" | "product" | "factors" | "isFree" | "lengths" | "ones";

/**
 * Minimises g·u + ½·uᵀH·u for a positive definite H over the points y + steps ∘ u of a polytope, by a primal active-set
 * method with conjugate directions. Constraints are the inputs and then the rows.
 *
 * There is one direction an input, stored as the rate of every constraint. Each either raises one held constraint at
 * rate 1 and keeps the others still, or is free: it keeps them all still. The free ones are orthonormal under H.
 */
export class QuadraticProgram {
  /** H and g, which the caller fills. A solve overwrites g. */
  readonly hessian: Tensor;
  readonly gradient: Float64Array;
  /** The minimiser, and the rows' multipliers there. */
  readonly target: Float64Array;
  readonly rowDuals: Float64Array;
  /** The minimiser as u, followed by the rows' changes. */
  readonly position: Float64Array;
  private readonly block: Block<Name>;
  private readonly directions: Float64Array[];
  private readonly held: Int32Array;
  /** The bounds on `position`, and what one of its units is to the caller. */
  private readonly lower: Float64Array;
  private readonly upper: Float64Array;
  private readonly units: Float64Array;

  constructor(
    private readonly domain: Polytope,
    workspace: Workspace,
  ) {
    const size = domain.lower.length;
    const constraints = size + domain.rows.length;
    const byInput = { gradient: size, product: size, factors: size, isFree: size, lengths: size };
    const lengths = { hessian: size * size, directions: size * constraints, move: constraints, ones: constraints };
    this.block = new Block(workspace, { ...lengths, ...byInput });
    const { hessian, gradient, directions, ones } = this.block.vectors;
    ones.fill(1);
    this.hessian = this.block.matrix(hessian, size, size);
    this.gradient = gradient;
    this.directions = rowsOf(directions, size);
    this.held = new Int32Array(size);
    this.target = new Float64Array(size);
    this.rowDuals = new Float64Array(domain.rows.length);
    [this.position, this.lower, this.upper, this.units] = rowsOf(new Float64Array(4 * constraints), 4);
  }

  /** Starts from `y`, a point of the polytope. If it is cut short, the target is still no worse than `y`. */
  solve(y: Float64Array, steps: Float64Array, search: Search): void {
    const { held, position, target, domain } = this;
    this.reset(y, steps);
    for (let left = STEPS_PER_CONSTRAINT * position.length; left > 0 && search.hasTime(); left--) {
      const blocking = this.advance();
      if (blocking !== undefined) this.hold(blocking);
      else if (!this.releaseBest()) break;
    }
    for (let i = 0; i < y.length; i++) {
      if (position[i] === 0) target[i] = y[i];
      else if (position[i] <= this.lower[i]) target[i] = domain.lower[i];
      else target[i] = position[i] >= this.upper[i] ? domain.upper[i] : y[i] + steps[i] * position[i];
    }
    this.rowDuals.fill(0);
    for (const [k, constraint] of held.entries()) {
      if (constraint < y.length) continue;
      this.rowDuals[constraint - y.length] = dot(this.gradient, this.directions[k]) / this.units[constraint];
    }
  }

  /** Holds every input, and scales each row so that its entries' sizes add up to 1. */
  private reset(y: Float64Array, steps: Float64Array): void {
    const { domain, directions, units } = this;
    const setRange = (constraint: number, unit: number, below: number, above: number): void => {
      units[constraint] = unit;
      this.lower[constraint] = unit > 0 ? -max(below, 0) / unit : 0;
      this.upper[constraint] = unit > 0 ? max(above, 0) / unit : 0;
    };
    this.position.fill(0);
    this.block.vectors.isFree.fill(0);
    this.block.vectors.lengths.fill(1);
    for (let i = 0; i < y.length; i++) {
      this.held[i] = i;
      directions[i].fill(0)[i] = 1;
      setRange(i, steps[i], y[i] - domain.lower[i], domain.upper[i] - y[i]);
    }
    for (const [r, { normal, lower, upper }] of domain.rows.entries()) {
      const unit = sizeDot(normal, steps) || 1;
      const activity = lower === upper ? lower : dot(normal, y);
      setRange(y.length + r, unit, activity - lower, upper - activity);
      for (let i = 0; i < y.length; i++) directions[i][y.length + r] = (normal[i] * steps[i]) / unit;
    }
  }

  /** Moves towards the minimum over the free directions, and returns the constraint that is in the way, if any. */
  private advance(): number | undefined {
    const { block, position, lower, upper, gradient } = this;
    const { directions, hessian, factors, isFree, move } = block.vectors;
    block.dotRows(factors, directions, gradient, isFree);
    block.combineRows(move.fill(0), directions, factors);
    let speed = 0;
    for (let i = 0; i < gradient.length; i++) speed = max(speed, abs(move[i]));
    let share = 1;
    let blocking: number | undefined;
    for (let c = 0; c < move.length; c++) {
      if (abs(move[c]) <= SMALL_RATE * speed) continue;
      const room = max((position[c] - (move[c] > 0 ? lower[c] : upper[c])) / move[c], 0);
      if (room < share) [share, blocking] = [room, c];
    }
    for (let c = 0; c < move.length; c++) position[c] -= share * move[c];
    if (blocking !== undefined) position[blocking] = move[blocking] > 0 ? lower[blocking] : upper[blocking];
    for (let i = 0; i < factors.length; i++) factors[i] = -share * move[i];
    block.combineRows(gradient, hessian, factors);
    return blocking;
  }

  /** Reflects the free directions so that only one of them moves `constraint`, and makes that one hold it. */
  private hold(constraint: number): void {
    const { block, directions } = this;
    const { directions: matrix, factors, isFree, move, ones, lengths } = block.vectors;
    let chosen = 0;
    for (let k = 0; k < factors.length; k++) {
      factors[k] = isFree[k] * directions[k][constraint];
      if (abs(factors[k]) > abs(factors[chosen])) chosen = k;
    }
    factors[chosen] += (factors[chosen] > 0 ? 1 : -1) * sqrt(dot(factors, factors));
    block.combineRows(move.fill(0), matrix, factors);
    const reflection = -2 / dot(factors, factors);
    for (let k = 0; k < factors.length; k++) factors[k] *= reflection;
    block.addToRows(matrix, factors, move, ones, lengths);
    block.eliminate(matrix, chosen, constraint, { factors, spare: move, weights: ones, norms: lengths });
    isFree[chosen] = 0;
    this.held[chosen] = constraint;
  }

  /** Frees the held constraint whose direction leads down most steeply; says whether there was one. */
  private releaseBest(): boolean {
    const { block, held, position, lower, upper, gradient } = this;
    const { directions, factors: slopes, ones, lengths } = block.vectors;
    block.dotRows(slopes, directions, gradient, ones);
    let best = FREE;
    let steepest = 0;
    for (let k = 0; k < held.length; k++) {
      const c = held[k];
      if (c === FREE || (slopes[k] > 0 ? position[c] <= lower[c] : position[c] >= upper[c])) continue;
      const steepness = abs(slopes[k]) / sqrt(lengths[k]);
      if (steepness > steepest && abs(slopes[k]) > SMALL_SLOPE * sizeDot(gradient, this.directions[k]))
        [best, steepest] = [k, steepness];
    }
    if (best !== FREE) this.release(best);
    return best !== FREE;
  }

  /** Makes a direction free, by Gram and Schmidt's method under H. A second pass restores what cancellation took. */
  private release(k: number): void {
    const { block } = this;
    const { directions, hessian, factors, isFree, move, product } = block.vectors;
    const direction = this.directions[k];
    const inputs = direction.subarray(0, product.length);
    block.combineRows(product.fill(0), hessian, inputs);
    let curvature = dot(product, inputs);
    for (let pass = 0, before = 0; pass === 0 || (pass === 1 && curvature < 1e-3 * before); pass++) {
      block.dotRows(factors, directions, product, isFree);
      block.combineRows(move.fill(0), directions, factors);
      block.addScaled(direction, -1, move);
      block.combineRows(product.fill(0), hessian, inputs);
      [before, curvature] = [curvature, dot(product, inputs)];
    }
    const scale = 1 / sqrt(curvature);
    for (let c = 0; c < move.length; c++) direction[c] *= scale;
    isFree[k] = 1;
    this.held[k] = FREE;
  }
}
