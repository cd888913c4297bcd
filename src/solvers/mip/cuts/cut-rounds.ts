import { Random } from "../../../common/random.js";
import type { Task } from "../../../common/task.js";
import type { Implications } from "../model/implications.js";
import type { Relaxation } from "../model/relaxation.js";
import { separatePaths, separateTableau } from "./aggregation.js";
import { CutPool } from "./cut-pool.js";
import { EquationCuts } from "./equation-cuts.js";
import { ImplicationCuts } from "./implication-cuts.js";
import { VariableBounds } from "./variable-bounds.js";

const SEED = 1;
const MOST_LAZY_ROUNDS = 100;
/** The rounds end when the last few have together made less than this share of all their progress. */
const STALL_SHARE = 0.02;
/** They go on all the same if they have closed this share of the gap that is left. */
const GAP_SHARE = 0.2;
/** In a round, each way to find cuts may visit this many entries for each of the model's, plus WORK_ALLOWANCE. */
const WORK_PER_ENTRY = 40;
const WORK_ALLOWANCE = 100_000;
/** A round may add as many entries as this share of the model's, plus ENTRY_ALLOWANCE. */
const ENTRY_SHARE = 0.5;
const ENTRY_ALLOWANCE = 1000;
/** A round of dense cuts may add this many times as many. */
const DENSE_ENTRIES = 4;
/** A cut leaves the relaxation after being slack in more rounds in a row than this. */
const SLACK_ROUNDS = 1;

export interface CutPlan {
  rounds: number;
  /** The number of rounds whose progress is judged together. */
  patience: number;
  allowsDense: boolean;
}

/** The rounds of cuts at the root. */
export class CutRounds {
  private readonly pool: CutPool;
  private readonly variableBounds: VariableBounds;
  private readonly random = new Random(SEED);
  /** The relaxation's optimum before each round. */
  private readonly objectives: number[] = [];
  private lazyRounds = 0;

  constructor(
    private readonly relaxation: Relaxation,
    private readonly implications: Implications,
    private readonly plan: CutPlan,
    /** The optimum before any cut, in the first of the runs that have led to this one. */
    private readonly firstObjective: number,
  ) {
    this.pool = new CutPool(relaxation, plan.allowsDense);
    this.variableBounds = new VariableBounds(relaxation, implications);
  }

  private hasStalled(): boolean {
    const { objectives } = this;
    const { patience } = this.plan;
    const last = objectives.length - 1;
    if (last < patience) return false;
    const latest = objectives[last];
    const enough = Math.min(
      STALL_SHARE * (latest - this.firstObjective),
      GAP_SHARE * (this.relaxation.cutoff - latest),
    );
    return latest - objectives[last - patience] <= enough + 1e-9 * Math.abs(latest);
  }

  /** Adds cuts that the relaxation's last optimum breaks. Returns false if it is time to branch instead. */
  *addCuts(): Task<boolean> {
    const { relaxation, implications, pool, variableBounds } = this;
    const { lp, model, goal, fractional, domain } = relaxation;
    this.objectives.push(lp.objective);
    if (goal.options.lazy !== undefined) {
      const hasCuts = goal.pendingCuts.count > 0 || (fractional.length > 0 && goal.separate(lp.x, false));
      if (hasCuts) relaxation.ageCuts(4 * SLACK_ROUNDS);
      return hasCuts && ++this.lazyRounds <= MOST_LAZY_ROUNDS && !this.hasStalled();
    }
    if (fractional.length === 0 || this.objectives.length > this.plan.rounds || this.hasStalled()) return false;
    const entries = model.rows.starts[model.rows.count];
    const work = WORK_ALLOWANCE + WORK_PER_ENTRY * entries;
    const fixings = domain.trail.length;
    pool.allowLength(0);
    const implied = new ImplicationCuts(relaxation, implications, pool);
    implied.separateImpliedBounds();
    implied.separateCliques();
    yield;
    variableBounds.update();
    if (domain.isEmpty) return true;
    const cuts = new EquationCuts(relaxation, variableBounds, pool);
    yield* separateTableau(relaxation, cuts, work);
    yield* separatePaths(relaxation, cuts, this.random, work);
    relaxation.ageCuts(SLACK_ROUNDS);
    const room = (this.plan.allowsDense ? DENSE_ENTRIES : 1) * (ENTRY_ALLOWANCE + ENTRY_SHARE * entries);
    return (yield* pool.select(room)) > 0 || domain.trail.length > fixings;
  }
}
