import { Tensor } from "../../tensor/tensor.js";
import type { Masks } from "./masks.js";
import { OrthogonalFactor } from "./orthogonal-factor.js";
import { addScaledAt, dotAt, norm, normAt } from "./vectors.js";

const { ceil, max, min } = Math;
const INFINITY = Number.POSITIVE_INFINITY;

/** A cosine between a row and a point that is zero but for rounding. */
const SLACK_TOLERANCE = 2e-14;
/** A cosine by which a point may miss a hard cone and still count as inside: far more than a projection leaves. */
const INSIDE_TOLERANCE = 1e-11;
/** A pivot takes the worst of this many watched rows, which costs about as much as the pivot itself. */
const PRICING_BATCH = 32;
/** Rounding builds up in the factor, so it is rebuilt after this many pivots for each dimension. */
const PIVOTS_PER_REBUILD = 30;

/** What the cones of one problem share. */
export class ConeRows {
  readonly width: number;
  /** The rows of X, each scaled to length 1. */
  readonly units: Float64Array;
  /** The price of a unit of violation on each row: infinite for a constraint, and 0 for a row that has no say. */
  readonly prices: Float64Array;
  readonly isHard: boolean;
  /** Scratch for one scan. */
  readonly slacks: Float64Array;

  /** Without `hingeWeights` the rows are constraints. */
  constructor(
    X: Tensor,
    readonly masks: Masks,
    hingeWeights?: Float64Array,
  ) {
    const [rows, width] = X.shape;
    this.width = width;
    this.units = new Float64Array(rows * width);
    this.prices = new Float64Array(rows);
    this.slacks = new Float64Array(rows);
    this.isHard = hingeWeights === undefined;
    for (let i = 0; i < rows; i++) {
      const length = normAt(X.data, i * width, width);
      if (length === 0) continue;
      addScaledAt(this.units, i * width, 1 / length, X.data, i * width, width);
      this.prices[i] = hingeWeights === undefined ? INFINITY : hingeWeights[i] * length;
    }
  }
}

/**
 * One gate's term h(z) = Σ priceₙ·(−gₙ·z)₊, where gₙ is row n of G = (2D − I)·X at length 1. With infinite prices it
 * is the constraint G·z ≥ 0, and its prox is the projection on that cone.
 *
 * The prox at q is q + Gᵀμ for the 0 ≤ μ ≤ price that makes it shortest. An active-set method finds it (Lawson and
 * Hanson, 1974, with upper bounds), from the last call's multipliers. A row is slack (μ = 0), tight (gₙ·z = 0) or
 * paid for (μ = price).
 */
export class Cone {
  /** The latest prox. */
  readonly point: Float64Array;
  private length = 0;
  private readonly factor: OrthogonalFactor;
  private readonly tight: Int32Array;
  private readonly multipliers: Float64Array;
  private readonly wanted: Float64Array;
  /** One bit a row: whether the point should be on its positive side. That is the mask, turned for a paid row. */
  private readonly sides: Uint8Array;
  /** Σ priceₙ·gₙ over the paid rows. */
  private readonly pull: Float64Array;
  /** q + pull. */
  private readonly target: Float64Array;
  /** At the unit vector `reference`, every row that is not watched had a slack above `radius`. */
  private watched: number[] = [];
  private readonly reference: Float64Array;
  private radius = -1;
  private pivots = 0;

  constructor(
    private readonly rows: ConeRows,
    private readonly gate: number,
  ) {
    const { width, masks } = rows;
    this.factor = new OrthogonalFactor(width);
    this.tight = new Int32Array(width);
    this.point = new Float64Array(width);
    this.multipliers = new Float64Array(width);
    this.wanted = new Float64Array(width);
    this.pull = new Float64Array(width);
    this.target = new Float64Array(width);
    this.reference = new Float64Array(width);
    this.sides = new Uint8Array(ceil(masks.rows / 8));
    for (let row = 0; row < masks.rows; row++) this.sides[row >> 3] |= masks.bit(gate, row) << (row & 7);
  }

  /** h at the vector that begins at `start`. */
  value(weights: Float64Array, start: number): number {
    const { units, prices, width, isHard } = this.rows;
    const allowed = isHard ? INSIDE_TOLERANCE * normAt(weights, start, width) : 0;
    let sum = 0;
    for (let row = 0; row < prices.length; row++) {
      const violation = -this.sign(row) * dotAt(units, row * width, weights, start, width);
      if (violation > allowed) sum += prices[row] * violation;
    }
    return sum;
  }

  /**
   * Sets `point` to the prox at the vector that begins at `start`, and returns its length. Every pivot shortens the
   * point, so the search ends early once that length is at most `enough`.
   */
  prox(values: Float64Array, start: number, enough: number): number {
    const { width, prices } = this.rows;
    if (this.pivots > PIVOTS_PER_REBUILD * width) this.rebuild();
    for (let j = 0; j < width; j++) this.target[j] = values[start + j] + this.pull[j];
    this.settle();
    const shortest = max(enough, Number.EPSILON * norm(this.target));
    // In exact arithmetic no set of tight rows comes back; the limit is for rounding.
    const limit = this.pivots + 100 * width + (this.rows.isHard ? 0 : 20 * prices.length);
    this.pivotOnWatched(shortest, limit);
    while (this.length > shortest && !this.isNearReference()) {
      this.watchNearestRows();
      if (!this.pivotOnWatched(shortest, limit)) break;
    }
    return this.length > shortest ? this.length : min(this.length, enough);
  }

  /** Orthonormal rows that span the directions in which `point` keeps its tight rows tight; nothing if that is all. */
  face(): Tensor | undefined {
    const { width } = this.rows;
    const { basis, count } = this.factor;
    return count === 0 ? undefined : new Tensor(basis, [width - count, width], [width, 1], count * width);
  }

  private sign(row: number): number {
    return 2 * this.rows.masks.bit(this.gate, row) - 1;
  }

  private side(row: number): number {
    return 2 * ((this.sides[row >> 3] >> (row & 7)) & 1) - 1;
  }

  /** Negative if the point is on the wrong side of the row. */
  private slack(row: number): number {
    const { units, width } = this.rows;
    return this.side(row) * dotAt(units, row * width, this.point, 0, width);
  }

  private isNearReference(): boolean {
    let squares = 0;
    for (let j = 0; j < this.point.length; j++) squares += (this.point[j] / this.length - this.reference[j]) ** 2;
    return this.radius > 0 && squares < this.radius * this.radius;
  }

  /** Scans all the rows, and watches those with the least slack: a few for each dimension, and one row in 64. */
  private watchNearestRows(): void {
    const { slacks, prices, width } = this.rows;
    for (let row = 0; row < slacks.length; row++) slacks[row] = prices[row] > 0 ? this.slack(row) : INFINITY;
    const cut = fourthSmallest(slacks, width + (slacks.length >> 8));
    this.watched = [];
    for (let row = 0; row < slacks.length; row++) if (slacks[row] <= cut && prices[row] > 0) this.watched.push(row);
    this.radius = cut / this.length;
    for (let j = 0; j < width; j++) this.reference[j] = this.point[j] / this.length;
  }

  /** Pivots until no watched row is violated, and says whether the point has moved. */
  private pivotOnWatched(shortest: number, limit: number): boolean {
    const { watched } = this;
    const pivotsBefore = this.pivots;
    let next = 0;
    for (let clean = 0; clean < watched.length && this.length > shortest && this.pivots < limit; ) {
      const end = min(next + PRICING_BATCH, watched.length);
      const row = this.mostViolated(next, end);
      clean = row >= 0 && this.tighten(row) ? 0 : clean + end - next;
      next = end % watched.length;
    }
    return this.pivots > pivotsBefore;
  }

  private mostViolated(first: number, end: number): number {
    let worst = -1;
    let least = -SLACK_TOLERANCE * this.length;
    for (let k = first; k < end; k++) {
      const slack = this.slack(this.watched[k]);
      if (slack < least) {
        least = slack;
        worst = this.watched[k];
      }
    }
    return worst;
  }

  /** Frees a violated row's multiplier. Fails if the violation is only rounding in rows that are tight already. */
  private tighten(row: number): boolean {
    const { units, prices, width } = this.rows;
    const index = this.factor.count;
    if (!this.factor.append(units, row * width, this.sign(row), SLACK_TOLERANCE)) return false;
    const isPaid = this.side(row) !== this.sign(row);
    if (isPaid) this.togglePaid(row);
    this.tight[index] = row;
    this.multipliers[index] = isPaid ? prices[row] : 0;
    this.pivots++;
    this.settle();
    return true;
  }

  private togglePaid(row: number): void {
    const { units, prices, width } = this.rows;
    const change = this.side(row) * prices[row];
    addScaledAt(this.pull, 0, change, units, row * width, width);
    addScaledAt(this.target, 0, change, units, row * width, width);
    this.sides[row >> 3] ^= 1 << (row & 7);
  }

  /** Moves the tight rows' multipliers towards their least-squares values, releasing each row that meets a bound. */
  private settle(): void {
    const { factor, multipliers, wanted, tight } = this;
    const { prices } = this.rows;
    for (;;) {
      factor.split(this.target, wanted, this.point);
      let step = 1;
      let blocking = -1;
      for (let k = 0; k < factor.count; k++) {
        const bounded = min(max(wanted[k], 0), prices[tight[k]]);
        if (bounded === wanted[k]) continue;
        const reach = (bounded - multipliers[k]) / (wanted[k] - multipliers[k]);
        if (reach <= step) {
          step = max(reach, 0);
          blocking = k;
        }
      }
      for (let k = 0; k < factor.count; k++) multipliers[k] += step * (wanted[k] - multipliers[k]);
      if (blocking < 0) break;
      if (wanted[blocking] > 0) this.togglePaid(tight[blocking]);
      this.release(blocking);
    }
    this.length = norm(this.point);
  }

  private release(index: number): void {
    const { tight, multipliers, factor } = this;
    factor.remove(index);
    for (let k = index; k < factor.count; k++) {
      tight[k] = tight[k + 1];
      multipliers[k] = multipliers[k + 1];
    }
  }

  private rebuild(): void {
    const { units, width } = this.rows;
    const { factor, tight } = this;
    const { count } = factor;
    factor.clear();
    for (let k = 0; k < count; k++) factor.append(units, tight[k] * width, this.sign(tight[k]), 0);
    this.pivots = 0;
  }
}

/** The fourth smallest of every `step`-th value: a cheap cut that about 4·step of all the values fall below. */
function fourthSmallest(values: Float64Array, step: number): number {
  let first = INFINITY;
  let second = INFINITY;
  let third = INFINITY;
  let fourth = INFINITY;
  for (let i = 0; i < values.length; i += step) {
    const value = values[i];
    if (value >= fourth) continue;
    fourth = max(third, value);
    third = max(second, min(third, value));
    second = max(first, min(second, value));
    first = min(first, value);
  }
  return fourth;
}
