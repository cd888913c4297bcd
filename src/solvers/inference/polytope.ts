import { dot, sizeDot } from "../linalg/block.js";
import { solveLp } from "../lp/solve.js";

const { abs, max, min } = Math;
const INFINITY = Number.POSITIVE_INFINITY;

/** A row holds if it is out by less than this share of its terms. Bounds on the inputs hold exactly. */
const ROW_TOLERANCE = 1e-12;
/** Each search for a feasible point gains the simplex method's accuracy on the one before. */
const REPAIRS = 4;

/** One constraint `lower ≤ normal·y ≤ upper`. */
export interface Row {
  normal: Float64Array;
  lower: number;
  upper: number;
}

/** The points `lower ≤ y ≤ upper` that satisfy every row. Any bound may be infinite. */
export class Polytope {
  constructor(
    readonly lower: Float64Array,
    readonly upper: Float64Array,
    readonly rows: readonly Row[] = [],
    /** Whether this is the probability simplex, whose vertices are known. */
    readonly isSimplex = false,
  ) {}

  static simplex(size: number): Polytope {
    const ones = new Float64Array(size).fill(1);
    // Upper bounds of 1 would make every vertex degenerate, and without any a cut's least value could be infinite.
    const upper = new Float64Array(size).fill(2);
    return new Polytope(new Float64Array(size), upper, [{ normal: ones, lower: 1, upper: 1 }], true);
  }

  static cube(size: number): Polytope {
    return new Polytope(new Float64Array(size), new Float64Array(size).fill(1));
  }

  /** Moves `y`, in place, to the nearest point within the bounds on the inputs. */
  clamp(y: Float64Array): Float64Array {
    for (let i = 0; i < y.length; i++) y[i] = min(max(y[i], this.lower[i]), this.upper[i]);
    return y;
  }

  /** First guesses within the bounds on the inputs: the point nearest the origin, and the centre if that differs. */
  guesses(): [modest: Float64Array, centre?: Float64Array] {
    const { lower, upper } = this;
    if (this.isSimplex) return [upper.map(() => 1 / upper.length)];
    const nearest = this.clamp(new Float64Array(lower.length));
    const centre = nearest.map((value, i) => (upper[i] - lower[i] < INFINITY ? lower[i] / 2 + upper[i] / 2 : value));
    return centre.every((value, i) => value === nearest[i]) ? [centre] : [nearest, centre];
  }

  /** By how much `y` breaks the worst row or bound, beyond the rounding in a row; 0 if it keeps them all. */
  violation(y: Float64Array): number {
    let worst = 0;
    for (let i = 0; i < y.length; i++) worst = max(worst, this.lower[i] - y[i], y[i] - this.upper[i]);
    for (const { normal, lower, upper } of this.rows) {
      const activity = dot(normal, y);
      const excess = max(lower - activity, activity - upper);
      const terms = termSize(normal, y);
      if (!(terms < INFINITY)) return INFINITY;
      if (excess > ROW_TOLERANCE * terms) worst = max(worst, excess);
    }
    return worst;
  }

  /** Moves `y`, in place, to a point of the polytope close by; or says why it could not. */
  enter(y: Float64Array): "infeasible" | "numericalTrouble" | undefined {
    const { lower, upper, rows } = this;
    if (lower.some((bound, i) => bound > upper[i]) || rows.some((row) => row.lower > row.upper)) return "infeasible";
    for (let repairs = 0; ; repairs++) {
      const violation = this.violation(this.clamp(y));
      if (violation === 0) return undefined;
      if (repairs === REPAIRS || !(violation < INFINITY)) return "numericalTrouble";
      const { status, x } = solveLp(this.shortestMove(y, violation));
      if (status === "infeasible") return status;
      for (let i = 0; i < y.length; i++) y[i] += violation * (x[i] - x[y.length + i]);
    }
  }

  /** The program for the moves up and down, in multiples of `unit`, that take `y` inside at the least total length. */
  private shortestMove(y: Float64Array, unit: number) {
    const { lower, upper, rows } = this;
    // Without some slack, the rounding in dependent equalities would make them contradict each other.
    const slack = rows.map(({ normal }) => (ROW_TOLERANCE / 100) * termSize(normal, y));
    const activity = rows.map(({ normal }) => dot(normal, y));
    return {
      c: new Float64Array(2 * y.length).fill(1),
      A: rows.map(({ normal }) => [...normal, ...normal.map((entry) => -entry)]),
      rowLower: rows.map((row, r) => (row.lower - activity[r] - slack[r]) / unit),
      rowUpper: rows.map((row, r) => (row.upper - activity[r] + slack[r]) / unit),
      colUpper: [...y.map((value, i) => (upper[i] - value) / unit), ...y.map((value, i) => (value - lower[i]) / unit)],
    };
  }

  /**
   * On the simplex or a box: a point that minimises slope·y, with the rows' multipliers there. An input that the slope
   * ignores, or pushes to infinity, keeps its value in `from`.
   */
  bestVertex(slope: Float64Array, from: Float64Array): { vertex: Float64Array; rowDuals: number[] } | undefined {
    if (this.isSimplex) {
      let best = 0;
      for (let i = 1; i < slope.length; i++) if (slope[i] < slope[best]) best = i;
      const vertex = new Float64Array(slope.length);
      vertex[best] = 1;
      return { vertex, rowDuals: [slope[best]] };
    }
    if (this.rows.length > 0) return undefined;
    const vertex = from.slice();
    for (let i = 0; i < slope.length; i++) {
      const bound = slope[i] > 0 ? this.lower[i] : this.upper[i];
      if (slope[i] !== 0 && abs(bound) < INFINITY) vertex[i] = bound;
    }
    return { vertex, rowDuals: [] };
  }

  /** Whether a move along `ray` stays inside for ever, to rounding. */
  recedesAlong(ray: Float64Array): boolean {
    const allows = (rate: number, lower: number, upper: number, noise: number): boolean =>
      (rate >= -noise || lower === -INFINITY) && (rate <= noise || upper === INFINITY);
    return (
      ray.every((rate, i) => allows(rate, this.lower[i], this.upper[i], 0)) &&
      this.rows.every(({ normal, lower, upper }) =>
        allows(dot(normal, ray), lower, upper, 10 * ROW_TOLERANCE * sizeDot(normal, ray)),
      )
    );
  }
}

/** The size of the terms of normal·y, with a floor for a point that is zero but for rounding. */
function termSize(normal: Float64Array, y: Float64Array): number {
  let terms = 0;
  let entries = 0;
  for (let i = 0; i < y.length; i++) {
    terms += abs(normal[i] * y[i]);
    entries += abs(normal[i]);
  }
  return terms + min(entries, 1);
}
