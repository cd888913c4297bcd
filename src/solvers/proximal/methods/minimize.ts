import type { Task } from "../../../common/task.js";
import { Workspace } from "../../../tensor/memory/arena.js";
import { measureColumns } from "./certificate.js";
import { type Composite, lossAt } from "./composite.js";
import { ProximalPoint } from "./proximal-point.js";
import { Run, type Solution, type SolveSettings, type Standing } from "./run.js";

/** @deprecated Use `PreparedProblem`. */
export function* minimize(
  build: (workspace: Workspace) => Task<Composite>,
  start: Float64Array | undefined,
  settings: SolveSettings,
): Task<Solution, Standing> {
  const workspace = new Workspace();
  try {
    const problem = yield* build(workspace);
    for (const penalty of problem.penalties) penalty.setStrength(1);
    const { rows } = problem.design;
    const sizes = yield* measureColumns(problem);
    const lossAtZero = yield* lossAt(problem.loss, new Float64Array(rows));
    const run = new Run(sizes.columns.length, lossAtZero, rows, problem.loss.negligible, settings);
    run.hasWeighedStart = start === undefined;
    return yield* run.drive(new ProximalPoint(problem, sizes, workspace).minimize(run, start));
  } finally {
    workspace.release();
  }
}
