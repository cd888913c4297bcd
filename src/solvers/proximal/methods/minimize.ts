import type { StopReason } from "../../../common/limits.js";
import type { Task } from "../../../common/task.js";
import { Workspace } from "../../../tensor/memory/arena.js";
import type { Certificate } from "../types.js";
import { measureScales, type Scales } from "./certificate.js";
import { lossAt, type Program } from "./program.js";
import { ProximalStep } from "./proximal-step.js";
import { Record, type Standing } from "./record.js";
import { Splitting, splittingCost } from "./splitting.js";

const { max, min } = Math;

const DEFAULT_ITERATION_LIMIT = 2000;
/** Step sizes are in units of a step that is safe for one block's gradient. */
const FIRST_STEP_SIZE = 100;
const LARGEST_STEP_SIZE = 1e30;
/** A proximal step is solved once its relative error is this small. Anything below 1 converges. */
const STEP_ERROR = 0.5;
/** A proximal step that takes more Newton steps than this is too long. */
const MAX_NEWTON_STEPS = 30;
/** A Newton step that is cut to less than this has run into a face that it did not see. */
const SHORT_STEP = 0.5;
/** With cones, splitting first takes over from a proximal step in which so many Newton steps are cut short. */
const FIRST_PATIENCE = 2;
/** Splitting may begin once that costs at most this many times the Newton steps so far. */
const SPLITTING_STAKE = 12;
/** A gap this wide after a proximal step means a penalty so weak that the cones will decide everything. */
const WIDE_GAP = 0.98;
/** Below this gap few faces are left to find, so Newton's method gets this many times the patience. */
const NARROW_GAP = 0.01;
const ENDGAME_PATIENCE = 3;
/** Splitting hands back at this gap, where it has found nearly all the faces, or after so many rounds. */
const HANDOVER_GAP = 3e-3;
const MAX_ROUNDS = 40;
/** The search ends after this many proximal steps in a row that leave the gap nearly as it was. */
const MAX_STALLS = 20;

export interface Limits {
  tolerance: number;
  timeLimitMs: number;
  iterationLimit?: number;
}

export type Solution = Certificate & Standing;

type Status = "optimal" | StopReason;

/** The proximal point method. Its steps grow as long as a few Newton steps solve each, so it ends superlinearly. */
class Search {
  private readonly step: ProximalStep;
  private readonly centre: Float64Array;
  private stepSize = FIRST_STEP_SIZE;
  private splitting: Splitting | undefined;
  private patience: number;

  constructor(
    private readonly program: Program,
    private readonly scales: Scales,
    private readonly limits: Limits,
    private readonly record: Record,
    private readonly workspace: Workspace,
  ) {
    this.step = new ProximalStep(program);
    this.patience = program.design.signs === 2 ? FIRST_PATIENCE : MAX_NEWTON_STEPS;
    this.centre = record.weights.slice();
  }

  *run(start: Float64Array | undefined): Task<Status, Standing> {
    const { record, step, centre, program } = this;
    if (start) yield* step.startAt(start);
    if (start && (yield* lossAt(program, step.fitted)) < record.lossAtZero) centre.set(start);
    else yield* step.startAt(centre);
    yield* record.consider(step, this.scales);

    for (let stalls = 0; stalls < MAX_STALLS; ) {
      yield record.progress();
      if (record.isWithin(this.limits.tolerance, program.loss.negligible)) return "optimal";
      if (!this.mayGoOn()) return "iterationLimit";
      const gap = record.objective - record.lowerBound;
      const isSolved = yield* this.takeProximalStep();
      const expectsTrouble = program.design.signs === 2 && !this.splitting && record.progress().gap > WIDE_GAP;
      if ((!isSolved || expectsTrouble) && this.isWorthSplitting()) yield* this.split();
      stalls = record.objective - record.lowerBound < 0.99 * gap ? 0 : stalls + 1;
    }
    return record.isWithin(this.limits.tolerance, 4 * Number.EPSILON) ? "optimal" : "numericalTrouble";
  }

  private mayGoOn(): boolean {
    return this.record.iterations < (this.limits.iterationLimit ?? DEFAULT_ITERATION_LIMIT);
  }

  /** Whether Newton steps have already cost a good share of what it takes to begin splitting. */
  private isWorthSplitting(): boolean {
    return SPLITTING_STAKE * this.step.work >= splittingCost(this.program);
  }

  /** Moves the centre by one proximal step and sets the size of the next. Says whether the step was solved. */
  private *takeProximalStep(): Task<boolean> {
    const { step, record } = this;
    yield* step.begin(this.centre, this.scales.unitSteps, this.stepSize);
    const patience = this.patience * (record.progress().gap < NARROW_GAP ? ENDGAME_PATIENCE : 1);
    let count = 0;
    let isSolved = false;
    for (let length = 1, cutShort = 0; length > 0 && !isSolved && count < MAX_NEWTON_STEPS && this.mayGoOn(); count++) {
      if (cutShort >= patience && this.isWorthSplitting()) break;
      record.iterations++;
      length = yield* step.improve();
      if (length < SHORT_STEP) cutShort++;
      isSolved = (yield* step.relativeError()) <= STEP_ERROR;
    }
    yield* record.consider(step, this.scales);
    if (isSolved) this.centre.set(step.current.weights);
    const growth = !isSolved ? 0.1 : count <= 2 ? 10 : count <= 6 ? 5 : 2;
    this.stepSize = min(LARGEST_STEP_SIZE, growth * this.stepSize);
    return isSolved;
  }

  /** Runs splitting from the centre. Each time, Newton's method gets twice the patience afterwards. */
  private *split(): Task<void, Standing> {
    const { step, record, scales, centre } = this;
    const goal = max(min(HANDOVER_GAP, 0.1 * record.progress().gap), this.limits.tolerance);
    this.splitting ??= new Splitting(this.program, scales.unitSteps, this.workspace);
    const { splitting } = this;
    this.patience *= 2;
    yield* step.startAt(centre);
    yield* splitting.startAt(centre, step.current);
    for (let round = 0; round < MAX_ROUNDS && this.mayGoOn(); round++) {
      record.iterations++;
      yield* splitting.round();
      yield* step.startAt(splitting.weights, splitting.predictions);
      const gap = yield* record.consider(step, scales);
      yield record.progress();
      if (gap <= goal) {
        centre.set(splitting.weights);
        this.stepSize = 10 * splitting.stepSize;
        return;
      }
    }
    centre.set(record.weights);
    yield* step.startAt(centre);
  }
}

/**
 * Minimises the program that `build` makes, from the weights `start` or from zero, until the duality gap is within the
 * tolerance.
 */
export function* minimize(
  build: (workspace: Workspace) => Task<Program>,
  start: Float64Array | undefined,
  limits: Limits,
): Task<Solution, Standing> {
  const deadline = performance.now() + limits.timeLimitMs;
  const workspace = new Workspace();
  try {
    const program = yield* build(workspace);
    const record = new Record(program, yield* lossAt(program, new Float64Array(program.design.rows)));
    const search = new Search(program, yield* measureScales(program), limits, record, workspace).run(start);
    let step = search.next();
    for (; !step.done && performance.now() < deadline; step = search.next()) yield step.value;
    return { status: step.done ? step.value : "timeLimit", ...record.progress() };
  } finally {
    workspace.release();
  }
}
