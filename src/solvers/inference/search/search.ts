/**
 * What the methods for minimising a convex function over a polytope share: the best point, the bound and the limits.
 */
import type { StopReason } from "../../../common/limits.js";
import { dot, sizeDot } from "../../linalg/block.js";
import type { Polytope } from "../polytope.js";

const { abs, max, min } = Math;
const INFINITY = Number.POSITIVE_INFINITY;

/** The rounding in a value, as a share of the terms that make it up. */
export const VALUE_ROUNDING = 1e-15;
/** A reduced slope below this share of its terms is what rounding leaves of zero, after a linear solve. */
export const SLOPE_ROUNDING = 2e-13;
/** A row's multiplier is suspect if its effect is below this share of the function's change. */
const DUAL_ROUNDING = 1e-14;
const REPORT_EVERY_MS = 100;

/** A plane under a convex function: f(y) ≥ value − drop + slope·(y − point) for every y, where value = f(point). */
export interface Cut {
  point: Float64Array;
  value: number;
  drop: number;
  slope: Float64Array;
  /** The sum of the sizes of the terms in `value`, and in each entry of `slope`: the scale of their rounding. */
  valueTerms: number;
  slopeTerms: Float64Array;
}

/** The natural size of a problem, which frees the tolerances from the caller's units. */
export interface Scale {
  /** A typical move of each input: 0 if it is fixed. */
  steps: Float64Array;
  /** The most that one input's step can change the function. */
  change: number;
}

/** A convex function. The cut touches it at `y`, and may be overwritten by the next call. */
export interface ConvexFunction {
  cutAt(y: Float64Array): Cut;
  /** The same, or nothing if the value is above `ceiling`, which saves the work of the slope. */
  cutBelow(y: Float64Array, ceiling: number): Cut | undefined;
}

/** How far a minimisation has come. */
export interface MinimizeProgress {
  /** Pivots, Newton steps and cutting planes so far. */
  iterations: number;
  /** The objective at the current point. */
  value: number;
  /** The best proven bound so far. */
  lowerBound: number;
}

/** The result of a minimisation. */
export interface Minimum {
  /** `"optimal"` only if `value − lowerBound` is within the tolerance. */
  status: "optimal" | "infeasible" | "unbounded" | StopReason;
  /** The best point found. It is in the domain, unless `value` is Infinity. */
  y: Float64Array;
  /** The objective at `y`; Infinity if no point of the domain was found, and −Infinity if there is no minimum. */
  value: number;
  /** No point of the domain has a smaller objective. */
  lowerBound: number;
  /** Pivots, Newton steps and cutting planes, in all. */
  iterations: number;
  /** If unbounded: a direction from `y` that stays in the domain, along which the objective falls for ever. */
  ray?: Float64Array;
}

/** The default of `tolerance`. */
export const DEFAULT_TOLERANCE = 1e-9;

export interface Limits {
  tolerance: number;
  timeLimitMs: number;
  iterationLimit?: number;
  onProgress?: (progress: MinimizeProgress) => void;
}

/** One minimisation in progress. The methods offer it points and cuts, and go on while it is open. */
export class Search {
  value = INFINITY;
  lowerBound = -INFINITY;
  iterations = 0;
  /** Set by the methods as they measure it. */
  scale: Scale | undefined;
  /** Set once the search is over. */
  status: Minimum["status"] | undefined;
  private ray: Float64Array | undefined;
  /** The rounding in `value`, and what was taken from `lowerBound` for its own. */
  private rounding = 0;
  private boundRounding = 0;
  private readonly deadline: number;
  private reportAt = 0;

  constructor(
    readonly domain: Polytope,
    /** The best point so far. */
    readonly y: Float64Array,
    private readonly limits: Limits,
  ) {
    this.deadline = performance.now() + limits.timeLimitMs;
  }

  get isOpen(): boolean {
    return this.status === undefined;
  }

  /**
   * The gap that counts as closed. Near zero, a value is measured against 1, or the function's change if that is less.
   */
  get allowedGap(): number {
    const size = max(abs(this.value), min(this.scale?.change ?? 0, 1));
    return this.limits.tolerance * size + 4 * max(this.rounding, min(this.boundRounding, 1000 * this.rounding));
  }

  /** Takes the cut's point if it is in the domain and, to rounding, as good as the best; says whether it did. */
  offer({ point, value, valueTerms }: Cut): boolean {
    const rounding = VALUE_ROUNDING * valueTerms;
    const isBetter = abs(value) + rounding < INFINITY && value + rounding <= this.value + 2 * this.rounding;
    if (!isBetter || this.domain.violation(point) !== 0) return false;
    this.y.set(point);
    this.value = value;
    this.rounding = rounding;
    this.closeIfSolved();
    return true;
  }

  /** Raises the lower bound to the least of a cut over the domain, by weak duality with any multipliers of the rows. */
  prove(cut: Cut, rowDuals: readonly number[] | Float64Array): void {
    const { domain, scale } = this;
    const proveBy = (duals: ArrayLike<number>): void => {
      const fall = cut.drop + largestFall(domain, cut, duals);
      const rounding = VALUE_ROUNDING * (cut.valueTerms + abs(fall));
      this.raiseBound(cut.value - fall - rounding, rounding);
    };
    proveBy(rowDuals);
    if (!this.isOpen || scale === undefined) return;
    // A multiplier that is zero but for rounding can tilt the cut along an input that nothing else bounds.
    const isNoise = (dual: number, r: number): boolean =>
      abs(dual) * sizeDot(domain.rows[r].normal, scale.steps) < DUAL_ROUNDING * scale.change;
    if (rowDuals.some((dual, r) => dual !== 0 && isNoise(dual, r))) {
      proveBy(rowDuals.map((dual, r) => (isNoise(dual, r) ? 0 : dual)));
    }
  }

  private raiseBound(bound: number, rounding: number): void {
    if (bound > this.lowerBound && bound < INFINITY) [this.lowerBound, this.boundRounding] = [bound, rounding];
    this.closeIfSolved();
  }

  private closeIfSolved(): void {
    if (this.value < INFINITY && this.value - this.lowerBound <= this.allowedGap) this.status = "optimal";
  }

  /** Whether the search is still open after a look at the clock. */
  hasTime(): boolean {
    if (this.isOpen && this.deadline < INFINITY && performance.now() >= this.deadline) this.status = "timeLimit";
    return this.isOpen;
  }

  /** Counts one more iteration, unless the search is over or a limit ends it now. `value` is for the report. */
  proceed(value = this.value): boolean {
    const { iterationLimit = INFINITY, onProgress } = this.limits;
    if (this.hasTime() && this.iterations >= iterationLimit) this.status = "iterationLimit";
    if (!this.isOpen) return false;
    if (onProgress !== undefined && performance.now() >= this.reportAt) {
      this.reportAt = performance.now() + REPORT_EVERY_MS;
      onProgress({ iterations: this.iterations, value, lowerBound: min(this.lowerBound, value) });
    }
    this.iterations++;
    return true;
  }

  /**
   * Runs `method` on a second search from `start`, within what is left of the limits, and returns its last point. It
   * must be for a function that lies under this one by at most a constant, so that its bound and its ray hold here.
   */
  relax(start: Float64Array, method: (search: Search) => void): Float64Array {
    const { onProgress } = this.limits;
    const relaxed = new Search(this.domain, start.slice(), {
      ...this.limits,
      timeLimitMs: this.deadline - performance.now(),
      onProgress:
        onProgress && (({ iterations }) => onProgress({ iterations, value: this.value, lowerBound: this.lowerBound })),
    });
    relaxed.iterations = this.iterations;
    relaxed.reportAt = this.reportAt;
    method(relaxed);
    this.iterations = relaxed.iterations;
    this.raiseBound(relaxed.lowerBound, relaxed.boundRounding);
    if (relaxed.status === "unbounded") this.endWithRay(relaxed.y, relaxed.ray as Float64Array);
    return relaxed.y;
  }

  /** Ends the search as unbounded. */
  endWithRay(from: Float64Array, ray: Float64Array): void {
    this.status = "unbounded";
    this.y.set(from);
    this.ray = ray;
  }

  result(): Minimum {
    const { status = "numericalTrouble", y, value, iterations, ray } = this;
    if (status === "unbounded") return { status, y, value: -INFINITY, lowerBound: -INFINITY, iterations, ray };
    return {
      status,
      y,
      value,
      lowerBound: status === "infeasible" ? INFINITY : min(this.lowerBound, value),
      iterations,
    };
  }
}

/** An upper bound on slope·(point − y) over the domain: each row and input adds its multiplier times its slack. */
function largestFall({ lower, upper, rows }: Polytope, cut: Cut, rowDuals: ArrayLike<number>): number {
  const { point } = cut;
  const reduced = cut.slope.slice();
  const terms = cut.slopeTerms.slice();
  let fall = 0;
  for (let r = 0; r < rows.length; r++) {
    const { normal } = rows[r];
    const dual = rowDuals[r];
    const bound = dual > 0 ? rows[r].lower : rows[r].upper;
    if (dual === 0 || abs(bound) === INFINITY) continue;
    fall += dual * (dot(normal, point) - bound);
    for (let i = 0; i < point.length; i++) {
      reduced[i] -= dual * normal[i];
      terms[i] += abs(dual * normal[i]);
    }
  }
  for (let i = 0; i < point.length; i++) {
    if (abs(reduced[i]) <= SLOPE_ROUNDING * terms[i]) continue;
    fall += reduced[i] * (point[i] - (reduced[i] > 0 ? lower[i] : upper[i]));
  }
  return fall;
}
