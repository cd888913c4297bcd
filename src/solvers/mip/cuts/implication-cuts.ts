import type { Implications } from "../model/implications.js";
import type { Relaxation } from "../model/relaxation.js";
import type { CutPool } from "./cut-pool.js";
import { SparseSum } from "./sparse-sum.js";

/** A cut from implications is offered if it is violated by this share of its scale. */
const LEAST_VIOLATION = 1e-3;
/** The graph of conflicts is a square table, of at most this many of the highest sides. */
const MOST_VERTICES = 1000;

/** Cuts from what probing knows of the fractional binaries, at one optimum of the relaxation. */
export class ImplicationCuts {
  private readonly sum: SparseSum;
  /** The sides (see `Domain`) of the fractional binaries that have consequences, the highest first. */
  private readonly vertices: number[];
  /** By side: the last `mark` that it was given. */
  private readonly marks: Int32Array;
  private mark = 0;

  constructor(
    private readonly relaxation: Relaxation,
    private readonly implications: Implications,
    private readonly pool: CutPool,
  ) {
    this.sum = new SparseSum(relaxation.lp.columns);
    this.marks = new Int32Array(relaxation.domain.bounds.length);
    this.vertices = relaxation.fractional
      .flatMap((column) => [2 * column, 2 * column + 1])
      .filter((side) => implications.of(side)?.sides.length)
      .filter((side) => relaxation.domain.isBinary(side >> 1))
      .sort((a, b) => this.height(b) - this.height(a));
  }

  /** How far the point has a side above its bound. */
  private height(side: number): number {
    const { lp, domain } = this.relaxation;
    return (side & 1 ? -lp.x[side >> 1] : lp.x[side >> 1]) - domain.bounds[side];
  }

  /** Offers Σ weight·height ≤ limit. */
  private offer(sides: number[], weights: number[], limit: number): void {
    const { sum } = this;
    let shifted = limit;
    sum.clear();
    for (const [k, side] of sides.entries()) {
      sum.add(side >> 1, side & 1 ? -weights[k] : weights[k]);
      shifted += weights[k] * this.relaxation.domain.bounds[side];
    }
    this.pool.offer(sum, shifted, 0);
  }

  /** If a binary's being high raises another side by some amount, that side is at least that share of the way up. */
  separateImpliedBounds(): void {
    const { domain } = this.relaxation;
    for (const cause of this.vertices) {
      const { sides = [], bounds = [] } = this.implications.of(cause) ?? {};
      const share = this.height(cause) - LEAST_VIOLATION;
      for (let k = 0; k < sides.length; k++) {
        const rise = bounds[k] - domain.bounds[sides[k]];
        if (rise > 0 && share * rise > this.height(sides[k])) this.offer([cause, sides[k]], [rise, -1], 0);
      }
    }
  }

  /** Of binaries that exclude each other, at most one is high. Cliques are grown greedily from each vertex. */
  separateCliques(): void {
    const vertices = this.vertices.slice(0, MOST_VERTICES);
    const size = vertices.length;
    const places = new Int32Array(this.relaxation.domain.bounds.length).fill(-1);
    const conflicts = new Uint8Array(size * size);
    const heights = vertices.map((side) => this.height(side));
    for (const [a, side] of vertices.entries()) places[side] = a;
    for (const [a, side] of vertices.entries()) {
      for (const other of this.excludedBy(side)) {
        const b = places[other];
        if (b >= 0) conflicts[a * size + b] = conflicts[b * size + a] = 1;
      }
    }
    const isCovered = new Uint8Array(size);
    for (let seed = 0; seed < size; seed++) {
      if (isCovered[seed] === 1) continue;
      const clique = [seed];
      let total = heights[seed];
      for (let b = 0; b < size; b++) {
        let member = 0;
        while (member < clique.length && conflicts[clique[member] * size + b] === 1) member++;
        if (member < clique.length) continue;
        clique.push(b);
        total += heights[b];
      }
      if (total <= 1 + LEAST_VIOLATION) continue;
      for (const a of clique) isCovered[a] = 1;
      const sides = this.extended(clique.map((a) => vertices[a]));
      this.offer(
        sides,
        sides.map(() => 1),
        1,
      );
    }
  }

  /** The binaries' sides that cannot be high together with `cause`. */
  private excludedBy(cause: number): number[] {
    const { domain } = this.relaxation;
    const { sides = [], bounds = [] } = this.implications.of(cause) ?? {};
    const excluded: number[] = [];
    for (let k = 0; k < sides.length; k++) {
      // A wider integer may have narrowed to two values since the probe, and the consequence may then hold for both.
      if (domain.isBinary(sides[k] >> 1) && bounds[k] > domain.bounds[sides[k]]) excluded.push(sides[k] ^ 1);
    }
    return excluded;
  }

  /** A clique with as many more sides as a greedy choice finds. They add nothing now, but keep the cut in force. */
  private extended(clique: number[]): number[] {
    const { marks } = this;
    let candidates = this.excludedBy(clique[0]);
    for (let k = 1; candidates.length > 0; k++) {
      if (k === clique.length) clique.push(candidates[0]);
      const mark = ++this.mark;
      for (const side of this.excludedBy(clique[k])) marks[side] = mark;
      candidates = candidates.filter((side) => marks[side] === mark);
    }
    return clique;
  }
}
