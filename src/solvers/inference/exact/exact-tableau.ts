import { Random } from "../../../common/random.js";
import type { Polytope } from "../polytope.js";
import type { ExactNetwork } from "./exact-network.js";
import { magnitude } from "./fixed-point.js";

/** A way to leave along an edge: its direction, the output's rate, and whether it crosses its own kink first. */
export interface Departure {
  edge: number;
  sign: bigint;
  rate: bigint;
  crosses: boolean;
}

/**
 * `InputTableau` in fixed point, where no tolerance is needed. Each bias is lowered and each bound widened by a random
 * amount that no float64 can show, so no two breakpoints meet, and the optimum can only fall.
 */
export class ExactTableau {
  readonly levels: bigint[];
  readonly edges: bigint[][] = [];
  readonly active: number[];
  readonly slopes: bigint[];
  /** The ends of each level on the present piece, where it has any. */
  private readonly lower: (bigint | undefined)[] = [];
  private readonly upper: (bigint | undefined)[] = [];

  /** It starts at `y`, with the inputs active. The edges are missing until `load` has run to its end. */
  constructor(
    readonly network: ExactNetwork,
    domain: Polytope,
    y: Float64Array,
  ) {
    const { numbers, output, firstInput } = network;
    const random = new Random(0);
    const margin = (): bigint => numbers.times(numbers.tiny, numbers.from(1 + random.uniform()));
    const biases = network.biases.map((bias, h) => (h < output ? bias - margin() : bias));
    this.levels = network.levelsAt(y, biases);
    this.slopes = network.leaks.map((leak, j) => (this.levels[j] > 0n ? numbers.one : leak));
    for (let j = 0; j < output; j++)
      if (network.leaks[j] < numbers.one) (this.levels[j] > 0n ? this.lower : this.upper)[j] = 0n;
    const ranges = [...Array.from(domain.lower, (lower, i) => ({ lower, upper: domain.upper[i] })), ...domain.rows];
    for (const [i, { lower, upper }] of ranges.entries()) {
      // The start may be outside a row by rounding, and the row is then widened to take it in.
      const level = this.levels[firstInput + i];
      const widened = (bound: number, sign: bigint): bigint | undefined => {
        if (!Number.isFinite(bound)) return undefined;
        const end = numbers.from(bound);
        return (sign * (level - end) > 0n ? level : end) + sign * margin();
      };
      this.lower[firstInput + i] = widened(lower, -1n);
      this.upper[firstInput + i] = widened(upper, 1n);
    }
    this.active = Array.from(y, (_, i) => firstInput + i);
  }

  /** Computes the edges, and yields after each. */
  *load(): Generator<void> {
    for (const row of this.network.direct) {
      this.edges.push(this.network.propagate(row.slice(), this.slopes));
      yield;
    }
  }

  /** The inputs' part of the levels, or of an edge. */
  inputsOf(levels: readonly bigint[]): bigint[] {
    return levels.slice(this.network.firstInput, this.network.firstInput + this.active.length);
  }

  /** The units' part of the dual solution. */
  backward(): { adjoints: bigint[]; multipliers: bigint[] } {
    const { network, edges } = this;
    return network.backward(this.slopes, new Map(this.active.map((h, k) => [h, edges[k][network.output]])));
  }

  rowDuals(): number[] {
    const { numbers, output, firstInput } = this.network;
    const firstRow = firstInput + this.active.length;
    const duals = this.levels.slice(firstRow).map(() => 0);
    for (const [k, h] of this.active.entries())
      if (h >= firstRow) duals[h - firstRow] = numbers.toNumber(this.edges[k][output]);
    return duals;
  }

  /** The direction in which the output rises least along an edge. A tight unit may leave on either side. */
  departure(edge: number, adjoints: readonly bigint[]): Departure {
    const { numbers, output, leaks } = this.network;
    const h = this.active[edge];
    const ways = [1n, -1n].flatMap((sign) => {
      const rate = sign * this.edges[edge][output];
      const crosses = this.levels[h] === (sign > 0n ? this.upper : this.lower)[h];
      if (!crosses) return { edge, sign, rate, crosses };
      return h < output ? { edge, sign, rate: rate + numbers.times(numbers.one - leaks[h], adjoints[h]), crosses } : [];
    });
    return ways.reduce((best, way) => (way.rate < best.rate ? way : best));
  }

  /** Lets a tight unit leave on the other side of its kink. Only its own edge changes. */
  cross(edge: number): void {
    const { network, slopes, lower, upper, edges } = this;
    const { numbers } = network;
    const unit = this.active[edge];
    const slope = slopes[unit] === numbers.one ? network.leaks[unit] : numbers.one;
    const rates = network.ratesOfUnit(unit, slopes);
    // The deeper active units must stay still, so their edges undo what this unit does to them.
    for (const [k, h] of this.active.entries()) numbers.addScaled(rates, -rates[h], edges[k]);
    numbers.addScaled(edges[edge], slope - slopes[unit], rates);
    slopes[unit] = slope;
    [lower[unit], upper[unit]] = [upper[unit], lower[unit]];
  }

  /** The first breakpoint along an edge, with the end that it reaches and the signed distance; if there is any. */
  ratioTest({ edge, sign }: Departure): { arrival: number; end: bigint; distance: bigint } | undefined {
    const { numbers } = this.network;
    let best: { arrival: number; end: bigint; distance: bigint } | undefined;
    for (const [h, rate] of this.edges[edge].entries()) {
      const end = (sign * rate > 0n ? this.upper : this.lower)[h];
      if (end === undefined || magnitude(rate) <= numbers.tiny) continue;
      const distance = numbers.over(end - this.levels[h], rate);
      if (best === undefined || sign * distance < sign * best.distance) best = { arrival: h, end, distance };
    }
    return best;
  }

  /** Goes along an edge, and makes the breakpoint that it reaches active in the place of the edge's own. */
  pivot(edge: number, { arrival, end, distance }: { arrival: number; end: bigint; distance: bigint }): void {
    const { edges, levels } = this;
    const { numbers } = this.network;
    numbers.addScaled(levels, distance, edges[edge]);
    levels[arrival] = end;
    const pivot = edges[edge][arrival];
    edges[edge] = edges[edge].map((rate) => rate && numbers.over(rate, pivot));
    for (const [k, other] of edges.entries()) if (k !== edge) numbers.addScaled(other, -other[arrival], edges[edge]);
    this.active[edge] = arrival;
  }
}
