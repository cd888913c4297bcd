import type { Task } from "../../common/task.js";
import { Workspace } from "../../tensor/memory/arena.js";
import type { Loss } from "./losses/loss.js";
import { type ColumnSizes, measureColumns } from "./methods/certificate.js";
import { type Composite, lossAt } from "./methods/composite.js";
import { ProximalPoint } from "./methods/newton/proximal-point.js";
import { type ProximalMethod, type ProximalSolution, Run, type SolveSettings, type Standing } from "./methods/run.js";

export type { ProximalSolution, SolveSettings, Standing };

export interface Parts extends Omit<Composite, "loss"> {
  /** A method that suits this problem better than Newton's, to which it may hand over. */
  firstMethod?(sizes: ColumnSizes, newton: ProximalMethod): ProximalMethod | undefined;
}

/** What a problem is made from. The part that takes long is a task, so that it runs within a solve's limits. */
export interface Recipe {
  loss: Loss;
  /** The number of weights. */
  size: number;
  build(workspace: Workspace): Task<Parts>;
}

/**
 * A problem that can be solved for one β after another. The first solve builds its masks, cones and Gram matrices, and
 * the later ones reuse them. Call `release` in a `finally`, or use `solveOnce`.
 */
export class PreparedProblem {
  private readonly workspace = new Workspace();
  /** A solve whose time ends during the set-up leaves the rest of it to the next. */
  private readonly setUp = this.prepare();
  private ready: { problem: Composite; method: ProximalMethod } | undefined;
  private lossAtZero: number | undefined;
  private latest: Float64Array | undefined;

  constructor(private readonly recipe: Recipe) {}

  /** Minimises until the duality gap is within the tolerance: from `start`, or else from the last solve's weights. */
  *solve(beta: number, settings: SolveSettings, start = this.latest): Task<ProximalSolution, Standing> {
    const { loss, size } = this.recipe;
    const rows = loss.shares.length;
    this.lossAtZero ??= yield* lossAt(loss, new Float64Array(rows));
    const run = new Run(size, this.lossAtZero, rows, loss.negligible, settings);
    run.hasWeighedStart = start === undefined;
    const solution = yield* run.drive(this.minimize(beta, run, start));
    this.latest = solution.weights.slice();
    return solution;
  }

  /** `solve`, and then `release`. */
  *solveOnce(beta: number, settings: SolveSettings, start?: Float64Array): Task<ProximalSolution, Standing> {
    try {
      return yield* this.solve(beta, settings, start);
    } finally {
      this.release();
    }
  }

  /** Frees the problem's part of the kernels' heap. It cannot be solved afterwards. */
  release(): void {
    this.workspace.release();
  }

  private *prepare(): Task<void> {
    const { design, penalties, firstMethod } = yield* this.recipe.build(this.workspace);
    const problem = { design, penalties, loss: this.recipe.loss };
    const sizes = yield* measureColumns(problem);
    const newton = new ProximalPoint(problem, sizes, this.workspace);
    this.ready = { problem, method: firstMethod?.(sizes, newton) ?? newton };
  }

  private *minimize(beta: number, run: Run, start: Float64Array | undefined): Task<void, Standing> {
    while (!this.setUp.next().done) yield;
    if (this.ready === undefined) throw new Error("the problem's set-up has failed");
    for (const penalty of this.ready.problem.penalties) penalty.setStrength(beta);
    yield* this.ready.method.minimize(run, start);
  }
}
