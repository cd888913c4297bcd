/**
 * Kelley's cutting planes, with one column and its own cuts for each term. The linear program's duals give the bound,
 * and its points, with the terms at their true values, the incumbent. It ends exactly for piecewise-linear terms; smooth
 * ones get their last digits from Newton's method.
 */
import type { Budget } from "../../../common/budget.js";
import { Incumbent } from "../../../common/incumbent.js";
import type { Task } from "../../../common/task.js";
import type { Status } from "../../lp/problem/standard-form.js";
import { type ConvexProgram, complete, violationOf } from "../lowering/convex-program.js";
import type { Term } from "../lowering/term.js";
import { cutsAlongRay, type Tangent, tangentOf, tangentsAt } from "./cuts.js";
import { chooseFrame, type Frame, variationOf } from "./frame.js";
import { newton } from "./newton.js";
import type { Outcome, Standing } from "./outcome.js";
import { isImprovingRay, Judge, lagrangianBound } from "./proof.js";
import { Relaxation } from "./relaxation.js";
import type { Hints } from "./warm-start.js";

const { abs, max, min } = Math;
const INFINITY = Number.POSITIVE_INFINITY;

/** Where cuts can end exactly, so many rounds are spent on that after the gap has closed. Exact duals need it. */
const FINISHING_ROUNDS = 6;
/** Newton's method needs good cuts for the terms with kinks, so with those it first waits this many rounds. */
const ROUNDS_BEFORE_NEWTON = 24;
/** More rounds than this, for each input of the widest term, are a failure to converge. */
const ROUNDS_PER_INPUT = 500;
/** After so many rays have been cut off, the program is tried with its squares' arguments within so many spans. */
const RAYS_BEFORE_DOUBT = 8;
const VALLEY_WIDTH = 64;
/** An optimum near 0 is sought to the tolerance times this share of the objective's variation. */
const ZERO_SHARE = 1e-6;
/** A gap holds the value's rounding, and the bound's and the cuts' twice each. */
const ROUNDINGS = 5;
/** Rounding that is more than this share of the objective's size leaves the program unsettled. */
const MAX_ROUNDING = 1e-3;

/**
 * When the simplex method can see no further, it starts again in a frame about the best point: as long as that is much
 * finer or coarser than the last, and then in each of these ways in turn.
 */
const REFINEMENTS = [
  { zoom: 2 ** -10, rescales: false },
  { zoom: 1, rescales: true },
  { zoom: 2 ** -20, rescales: false },
  { zoom: 2 ** -10, rescales: true },
  { zoom: 2 ** 10, rescales: false },
];
const MAX_NEW_FRAMES = 8;
/** A frame that fits badly also shows in slow progress, so it is checked once in so many rounds. */
const ROUNDS_PER_FRAME = 40;
/** A span that changes by this factor makes a new frame, and it shrinks by no more than the second at once. */
const NEW_SPAN = 2 ** 6;
const MAX_SHRINKING = 2 ** 16;

export class OuterApproximation {
  /** Its value and bound leave out the program's offset. */
  readonly incumbent: Incumbent;
  /** One for each of the program's rows, and maybe more: their duals, or after "infeasible" what proves that. */
  private multipliers: Float64Array;
  /** The last point, which may break rows. */
  readonly point: Float64Array;
  frame: Frame;
  /** By how much the objective changes over the columns' spans. */
  variation: number;
  private relaxation: Relaxation;
  private judge: Judge;
  private start: Float64Array;
  /** The relaxation's own last point. */
  private readonly vertex: Float64Array;
  /** What the incumbent's violations are worth. */
  private gain = 0;
  /** The rounding that the incumbent's objective cannot be without. */
  rounding = 0;
  /** Whether the incumbent and the multipliers are those that Newton's method converged to. */
  private isPolished = false;
  private refinements = 0;
  private newFrames = 0;
  /** The round in which Newton's method is next due, and whether it has yet to be tried near the optimum. */
  private newtonRound: number;
  private owesNewton = true;

  constructor(
    private readonly program: ConvexProgram,
    private readonly tolerance: number,
    private readonly budget: Budget,
    hints?: Hints,
    /** Whether to go on after the gap has closed, for the last digits of the point and of the duals. */
    private readonly finishes = true,
  ) {
    const { frame, start } = chooseFrame(program, hints?.x);
    this.frame = frame;
    this.start = start;
    this.point = this.start.slice();
    this.vertex = this.start.slice();
    this.incumbent = new Incumbent(this.start.slice());
    this.multipliers = new Float64Array(program.rows.length);
    this.judge = new Judge(program, frame.span);
    this.variation = variationOf(program, this.frame.span);
    this.newtonRound = program.terms.every(({ f }) => f.isSmooth) ? 0 : ROUNDS_BEFORE_NEWTON;
    const cuts = program.terms.flatMap((term, k) =>
      hints?.points[k]?.length ? tangentsAt(term, hints.points[k], this.vertex) : this.cutsAboutStart(term),
    );
    this.relaxation = new Relaxation(program, frame, cuts);
  }

  /** The tangents at the start, and half a span each way along each argument. */
  private cutsAboutStart(term: Term): Tangent[] {
    const { program, start, frame } = this;
    const middle = term.inputs.map((j) => start[j]);
    const points = [middle];
    for (const [i, { column }] of term.varying.entries()) {
      for (const side of [-0.5, 0.5]) {
        const moved = min(max(middle[i] + side * frame.span[column], program.lower[column]), program.upper[column]);
        if (moved !== middle[i]) points.push(middle.map((value, k) => (k === i ? moved : value)));
      }
    }
    return tangentsAt(term, points, this.vertex);
  }

  get standing(): Standing {
    const { incumbent, program } = this;
    const value = incumbent.value + program.offset;
    const bound = incumbent.bound + program.offset;
    const rounding = program.offset === 0 ? 0 : Number.EPSILON * abs(bound);
    return { value, bound: bound - rounding, nodes: 0 };
  }

  /** "unbounded" says only that there is an improving ray. It is a proof once a feasible point is known. */
  *run(): Task<Outcome> {
    try {
      complete(this.program, this.point);
      this.offer(this.multipliers, false);
      const status = yield* this.iterate();
      const x = this.incumbent.value < INFINITY ? this.incumbent.point : this.point;
      return { ...this.standing, status, x, multipliers: this.multipliers, cuts: this.relaxation.cuts };
    } finally {
      this.relaxation.release();
    }
  }

  private *iterate(): Task<Status> {
    const { program, budget } = this;
    const { terms } = program;
    const isCurved = terms.some(({ f }) => f.isSmooth && !f.isPiecewiseLinear);
    const endsExactly = terms.every(({ f }) => f.isPiecewiseLinear);
    const maxRounds = ROUNDS_PER_INPUT * terms.reduce((widest, { inputs }) => max(widest, inputs.length), 2);
    let finishing = endsExactly && this.finishes ? FINISHING_ROUNDS : 0;
    let lastRay: Float64Array | undefined;
    for (let round = 0, rays = 0; round < maxRounds; round++) {
      if (budget.isSpent()) break;
      if (isCurved && round >= this.newtonRound) {
        yield* this.polish();
        this.newtonRound = 2 * round + ROUNDS_BEFORE_NEWTON;
      }
      const status = yield* this.relaxation.solve(budget);
      if (budget.stopReason !== undefined) break;
      let isMoving = false;
      if (status === "infeasible" && this.provesInfeasible()) return status;
      if (status === "unbounded") {
        const ray = this.relaxation.ray();
        isMoving = this.cutOff(ray);
        if (!isMoving && isImprovingRay(program, ray)) return status;
        isMoving &&= !ray.every((rate, j) => rate === lastRay?.[j]);
        lastRay = ray;
        if ((++rays === RAYS_BEFORE_DOUBT || !isMoving) && (yield* this.isUnboundedAlongValley())) return status;
      } else if (status === "optimal") {
        this.takeVertex();
        if (this.incumbent.isCrossed) return "numericalTrouble";
        const isClosed = this.isClosed();
        const owesNewton = isCurved && this.finishes && this.owesNewton;
        if (isClosed && (this.isPolished || (!owesNewton && finishing-- <= 0))) return status;
        this.relaxation.dropStale();
        isMoving = this.addViolatedCuts();
        if (owesNewton && !this.isPolished && (isClosed || !isMoving)) {
          [this.owesNewton, isMoving, this.newtonRound] = [false, true, round];
        }
        if (isClosed && !isMoving) return status;
      }
      if (isMoving && round > 0 && round % ROUNDS_PER_FRAME === 0) this.refine(false);
      if (!isMoving && !this.refine(true)) return this.isAcceptable() ? "optimal" : "numericalTrouble";
      yield;
    }
    return this.isAcceptable() ? "optimal" : (budget.stopReason ?? "iterationLimit");
  }

  private isWithin(size: number, gain: number): boolean {
    const { incumbent, variation, program } = this;
    const rounding = ROUNDINGS * this.rounding;
    const forgiven = min(rounding, MAX_ROUNDING * max(abs(incumbent.value + program.offset), min(variation, 10)));
    return incumbent.isWithin(this.tolerance * size + forgiven - gain);
  }

  /** The gap that is aimed at. It is also relative to the variation, so that a constant does not loosen it. */
  private isClosed(): boolean {
    const { incumbent, variation, program } = this;
    const size = min(abs(incumbent.value + program.offset), abs(incumbent.value), variation);
    return this.isWithin(max(size, ZERO_SHARE * min(1, variation)), this.gain);
  }

  /** The gap that counts as optimal once no more can be done. */
  private isAcceptable(): boolean {
    return this.isWithin(max(abs(this.incumbent.value + this.program.offset), min(1, this.variation)), 0);
  }

  /** Offers `point`, whose defined columns have just been filled in. */
  private offer(multipliers: Float64Array, isPolished: boolean): void {
    const { incumbent, point } = this;
    const { value, rounding, isFeasible, gain } = this.judge.assess(point, multipliers);
    if (!isFeasible) return;
    // Values differ by the square of the distance from the optimum, so a tie goes to Newton's method.
    const lead = 2 * (gain + this.gain + this.rounding);
    const favour = lead * (Number(isPolished) - Number(this.isPolished));
    if (!(value + rounding + 2 * gain < incumbent.value + incumbent.valueRounding + favour)) return;
    incumbent.take(point, value, rounding + 2 * gain);
    this.gain = gain;
    this.rounding = rounding;
    this.isPolished = isPolished;
    if (isPolished) this.multipliers = multipliers;
  }

  private takeVertex(): void {
    const { program, relaxation, point, vertex } = this;
    point.set(relaxation.writePoint(vertex));
    const duals = relaxation.duals();
    const { value, rounding } = lagrangianBound(program, program.cost, relaxation.rows, duals, vertex, this.frame.span);
    this.incumbent.raiseBound(value, rounding);
    complete(program, point);
    if (this.isPolished && this.isClosed()) return;
    this.offer(duals, false);
    if (!this.isPolished) this.multipliers = duals;
  }

  /** Adds each term's tangent at `point`, if the vertex breaks it. */
  private addViolatedCuts(): boolean {
    const { relaxation, vertex, point } = this;
    const before = relaxation.rows.length;
    for (const term of this.program.terms) {
      if (!(point[term.output] - term.rounding > vertex[term.output] && Number.isFinite(term.value))) continue;
      const cut = tangentOf(term);
      if (relaxation.resolves(cut, violationOf(cut, vertex) - term.rounding)) relaxation.add(cut);
    }
    return relaxation.rows.length > before;
  }

  private cutOff(ray: Float64Array): boolean {
    const cuts = this.program.terms.flatMap((term) =>
      cutsAlongRay(term, this.start, ray, this.frame.span, this.vertex),
    );
    for (const cut of cuts) this.relaxation.add(cut);
    return cuts.length > 0;
  }

  /**
   * No true ray moves the argument of a square, but the relaxation's rays only tend to one that does not. With those
   * arguments boxed, the program has the same rays, and the relaxation finds them.
   */
  private *isUnboundedAlongValley(): Task<boolean> {
    const { program, point, frame } = this;
    const open = program.terms
      .flatMap(({ f, inputs }) => (f.isSteep ? inputs : []))
      .filter((j) => program.upper[j] - program.lower[j] === INFINITY);
    if (open.length === 0) return false;
    const boxed = { ...program, lower: program.lower.slice(), upper: program.upper.slice() };
    for (const j of open) {
      boxed.lower[j] = max(program.lower[j], point[j] - VALLEY_WIDTH * frame.span[j]);
      boxed.upper[j] = min(program.upper[j], point[j] + VALLEY_WIDTH * frame.span[j]);
    }
    const { status } = yield* new OuterApproximation(boxed, this.tolerance, this.budget, undefined, false).run();
    return status === "unbounded";
  }

  private provesInfeasible(): boolean {
    const { program, relaxation } = this;
    const { center, span } = relaxation.frame;
    const farkas = relaxation.farkas();
    const { value, rounding } = lagrangianBound(program, undefined, relaxation.rows, farkas, center, span);
    if (!(value > rounding)) return false;
    this.multipliers = farkas;
    return true;
  }

  private *polish(): Task<void> {
    const { program, relaxation, point, incumbent } = this;
    if (incumbent.value < INFINITY) point.set(incumbent.point);
    const { multipliers, hasConverged } = yield* newton(program, relaxation, this.frame, point, this.budget);
    complete(program, point);
    for (const term of program.terms) {
      if (Number.isFinite(term.value)) relaxation.add(tangentOf(term));
    }
    this.offer(multipliers, hasConverged);
  }

  /** Returns whether it has made a new relaxation. */
  private refine(isStuck: boolean): boolean {
    const { program, incumbent, relaxation } = this;
    const old = this.frame.span;
    const { frame, start } = chooseFrame(program, incumbent.value < INFINITY ? incumbent.point : this.point);
    frame.span = frame.span.map((own, j) => max(own, old[j] / MAX_SHRINKING));
    const isNew = frame.span.some((own, j) => own > NEW_SPAN * old[j] || own < old[j] / NEW_SPAN);
    const adopts = isNew && this.newFrames++ < MAX_NEW_FRAMES;
    if (!adopts && !isStuck) return false;
    const way = adopts ? { zoom: 1, rescales: false } : REFINEMENTS[this.refinements++];
    if (way === undefined) return false;
    let { cuts } = relaxation;
    if (adopts) {
      Object.assign(this, { frame, start, isPolished: false, owesNewton: true });
      this.judge = new Judge(program, frame.span);
      this.variation = variationOf(program, frame.span);
      cuts = cuts.concat(program.terms.flatMap((term) => this.cutsAboutStart(term)));
    }
    relaxation.release();
    const span = this.frame.span.map((own) => way.zoom * own);
    this.relaxation = new Relaxation(program, { center: frame.center, span }, cuts, way.rescales);
    return true;
  }
}
