import type { Task } from "../../../common/task.js";
import { CutRounds } from "../cuts/cut-rounds.js";
import { Heuristics } from "../heuristics/heuristics.js";
import type { Goal } from "../model/goal.js";
import { Implications } from "../model/implications.js";
import type { MipModel } from "../model/model.js";
import { Pseudocosts } from "../model/pseudocosts.js";
import { type Outcome, Relaxation } from "../model/relaxation.js";
import { presolve } from "../presolve/presolve.js";
import { Branching } from "./branching.js";
import { ReducedCosts } from "./reduced-costs.js";
import { Tree } from "./tree.js";

const { min, max } = Math;
const INFINITY = Number.POSITIVE_INFINITY;
/** Probing may visit this many entries for each of the model's, plus PROBING_ALLOWANCE. */
const PROBING_WORK = 30;
const PROBING_ALLOWANCE = 200_000;
/** The search starts again, from presolve, once this share of the integers is fixed. */
const RESTART_SHARE = 0.2;
const MOST_RESTARTS = 8;
/** A tree with more nodes is worth more than a restart. */
const RESTART_NODES = 1000;
const STRONG_BRANCHING_PIVOTS = 5000;
const PART_STRONG_BRANCHING_PIVOTS = 100;
/** The dives after the cuts. Each, like each search of a part, may take these pivots beyond a share of the root's. */
const ROOT_DIVES = 2;
const ROOT_DIVE_PIVOTS = 1000;
const ROOT_PART_PIVOTS = 500;

type Lift = (x: Float64Array) => Float64Array;
export type Ending = "finished" | "unbounded" | "limit";

/** What one run leaves to the next. */
interface Experience {
  pseudocosts?: Pseudocosts;
  /** The optimum of the first relaxation, with the offset. */
  firstBound?: number;
}

/** One run of branch and cut on a presolved model: probing, cuts and heuristics at the root, and then the tree. */
class Run {
  private readonly pseudocosts: Pseudocosts;
  private readonly heuristics: Heuristics;
  private readonly implications: Implications;
  private readonly rootCosts: ReducedCosts;
  private readonly isMain: boolean;
  private bound = -INFINITY;

  /** A run with a `pivotLimit`, which the budget's iterations must not pass, searches a part for a heuristic. */
  constructor(
    private readonly relaxation: Relaxation,
    private readonly mayRestart: boolean,
    private readonly pivotLimit: number,
    private readonly experience: Experience,
  ) {
    const { model, goal, domain, lift } = relaxation;
    this.isMain = pivotLimit === INFINITY;
    const pseudocosts = new Pseudocosts(model.origins, experience.pseudocosts);
    this.pseudocosts = experience.pseudocosts = pseudocosts;
    const searchPart = function* (part: MipModel, pivots: number) {
      yield* search(part, goal, lift, goal.options.budget.iterations + pivots, { pseudocosts });
    };
    const probingWork = PROBING_ALLOWANCE + PROBING_WORK * model.rows.starts[model.rows.count];
    this.heuristics = new Heuristics(
      relaxation,
      this.pseudocosts,
      this.isMain && !goal.options.lazy ? searchPart : undefined,
    );
    this.implications = new Implications(domain, this.isMain ? probingWork : probingWork / 10);
    this.rootCosts = new ReducedCosts(relaxation);
  }

  private report(bound: number): void {
    const { relaxation } = this;
    if (this.isMain)
      relaxation.goal.raiseBound(min(relaxation.roundUp(bound), relaxation.excluded) + relaxation.model.offset);
  }

  private isRestartDue(): boolean {
    return this.mayRestart && this.relaxation.fixedShare() >= RESTART_SHARE;
  }

  /** The model to start again with: the present bounds, the cuts in force, and what probing has found equal. */
  private restart(): MipModel {
    const { relaxation } = this;
    const { lp, domain, model, goal } = relaxation;
    for (const [first, second] of this.implications.equivalences) {
      const [a, b] = [first & 1 ? -1 : 1, second & 1 ? 1 : -1];
      const low = (side: number) => (side & 1 ? -model.form.upper[side >> 1] : model.form.lower[side >> 1]);
      const isPlain = (side: number) => low(side) + low(side ^ 1) === -1;
      if (!isPlain(first) || !isPlain(second) || domain.range(first >> 1) === 0) continue;
      lp.addRow([first >> 1, second >> 1], [a, b], low(first) - low(second), low(first) - low(second));
    }
    if (this.isMain) goal.excluded = min(goal.excluded, relaxation.excluded + model.offset);
    return relaxation.restricted(lp.matrix);
  }

  /** Solves the root again, and tightens its bounds by the reduced costs. */
  private *solveRoot(): Task<Outcome> {
    const { relaxation, rootCosts } = this;
    const { lp } = relaxation;
    const outcome = yield* relaxation.solve();
    if (outcome !== "optimal") return outcome;
    this.bound = max(this.bound, lp.objective);
    this.report(this.bound);
    if (relaxation.fractional.length === 0) relaxation.offer(lp.x);
    else this.heuristics.round();
    rootCosts.record();
    rootCosts.apply();
    return this.bound <= relaxation.cutoff && relaxation.propagate() ? outcome : "pruned";
  }

  private *diveFromRoot(): Task<Outcome> {
    const { lp } = this.relaxation;
    const basis = lp.saveBasis();
    yield* this.heuristics.dive(ROOT_DIVE_PIVOTS + lp.pivots);
    lp.restoreBasis(basis);
    return yield* this.solveRoot();
  }

  private *strengthenRoot(): Task<Outcome> {
    const { relaxation, heuristics } = this;
    const { lp, goal, model } = relaxation;
    this.experience.firstBound ??= this.bound + model.offset;
    const rounds = new CutRounds(relaxation, this.implications, this.isMain, this.experience.firstBound - model.offset);
    let outcome: Outcome = "optimal";
    if (this.isMain && goal.incumbent.value === INFINITY) outcome = yield* this.diveFromRoot();
    while (outcome === "optimal" && !this.isRestartDue() && (yield* rounds.addCuts()))
      outcome = yield* this.solveRoot();
    if (outcome !== "optimal") return outcome;
    relaxation.ageCuts(0);
    outcome = yield* this.solveRoot();
    if (outcome !== "optimal" || this.isRestartDue()) return outcome;
    const x = lp.x.slice();
    for (let dives = 0; dives < (this.isMain ? ROOT_DIVES : 1) && outcome === "optimal"; dives++)
      outcome = yield* this.diveFromRoot();
    for (const usesIncumbent of [false, true]) {
      if (
        outcome !== "optimal" ||
        !this.isMain ||
        this.isRestartDue() ||
        (usesIncumbent && goal.incumbent.value === INFINITY)
      )
        break;
      yield* heuristics.searchNeighbourhood(x, usesIncumbent, ROOT_PART_PIVOTS + lp.pivots / 2);
      outcome = yield* this.solveRoot();
    }
    return outcome;
  }

  /** Returns how the search has ended, or the model with which to start again. */
  *run(): Task<Ending | MipModel> {
    const { relaxation, implications } = this;
    const { model } = relaxation;
    if (relaxation.propagate()) yield* implications.probeAll(model.integers);
    if (!relaxation.propagate()) return this.finish();
    const hasEquivalences = implications.equivalences.length > RESTART_SHARE * model.integers.length;
    if (this.isRestartDue() || (this.mayRestart && hasEquivalences)) return this.restart();
    implications.workLimit += relaxation.domain.work;
    relaxation.adoptBounds();
    let outcome = yield* this.solveRoot();
    if (outcome === "unbounded") return outcome;
    if (outcome === "optimal") outcome = yield* this.strengthenRoot();
    if (outcome === "pruned") return this.finish();
    if (this.isRestartDue()) return this.restart();
    return yield* this.searchTree();
  }

  private *searchTree(): Task<Ending | MipModel> {
    const { relaxation, pseudocosts } = this;
    const { goal, domain } = relaxation;
    const branching = new Branching(
      relaxation,
      pseudocosts,
      this.isMain ? STRONG_BRANCHING_PIVOTS : PART_STRONG_BRANCHING_PIVOTS,
    );
    const tree = new Tree(relaxation, pseudocosts, branching, this.heuristics, this.rootCosts, this.bound);
    const earlierNodes = goal.nodes;
    let { cutoff } = relaxation;
    domain.measureRows();
    while (tree.bound <= relaxation.cutoff && tree.bound < INFINITY) {
      if (tree.isOutOfMemory || goal.options.budget.iterations + tree.nodes > this.pivotLimit) return "limit";
      yield* tree.step();
      if (this.isMain) goal.nodes = earlierNodes + tree.nodes;
      this.report(tree.bound);
      if (this.mayRestart && tree.nodes < RESTART_NODES && (relaxation.cutoff < cutoff || tree.nodes === 1)) {
        cutoff = relaxation.cutoff;
        if (!tree.returnToRoot()) break;
        if (tree.bound <= cutoff && tree.bound < INFINITY && this.isRestartDue()) return this.restart();
      }
      yield;
    }
    return this.finish();
  }

  private finish(): Ending {
    this.report(INFINITY);
    return "finished";
  }
}

/** Searches `model`, whose points `lift` turns into the goal's, until the budget's iterations pass `pivotLimit`. */
export function* search(
  given: MipModel,
  goal: Goal,
  givenLift: Lift,
  pivotLimit = INFINITY,
  experience: Experience = {},
): Task<Ending> {
  const isLazy = goal.options.lazy !== undefined;
  let model = given;
  let lift = givenLift;
  for (let restarts = 0; ; restarts++) {
    if (!isLazy) {
      const presolved = yield* presolve(model);
      if (presolved === undefined) {
        if (pivotLimit === INFINITY) goal.raiseBound(INFINITY);
        return "finished";
      }
      const [outer, { postsolve }] = [lift, presolved];
      model = presolved.model;
      lift = (x) => outer(postsolve(x));
    }
    const relaxation = new Relaxation(model, goal, lift);
    try {
      const result = yield* new Run(relaxation, !isLazy && restarts < MOST_RESTARTS, pivotLimit, experience).run();
      if (typeof result === "string") return result;
      model = result;
    } finally {
      relaxation.lp.release();
    }
  }
}
