import { runTask } from "../../common/task.js";
import { Workspace } from "../../tensor/memory/arena.js";
import { LpBuilder } from "../lp/builder.js";
import { claimName } from "../lp/mps/names.js";
import type { MpsProgram } from "../lp/mps/types.js";
import { lowerProblem, type Problem } from "./solve.js";

/** The given names, made different from each other, with `stem` and a number wherever there is none. */
function allNames(given: readonly (string | undefined)[], count: number, stem: string): string[] {
  const taken = new Set<string>();
  const own = given.map((name) => name && claimName(name, taken));
  return Array.from({ length: count }, (_, k) => own[k] || claimName(`${stem}${k + 1}`, taken));
}

/** The problem with each unit of each network as a column. `sign` is −1 where it stands for a maximisation. */
export function writtenOut(problem: Problem, sign: number): MpsProgram {
  const workspace = new Workspace();
  try {
    const program = runTask(lowerProblem(problem, workspace, true));
    if (program.terms.length > 0) {
      throw new RangeError(
        "toLp: the program has a square or a curved activation; expected only ReLU or leaky ReLU networks, abs, max and min",
      );
    }
    const builder = new LpBuilder();
    for (const [j, cost] of program.cost.entries()) builder.addColumn(program.lower[j], program.upper[j], cost);
    for (const { indices, values, lower, upper } of program.rows) builder.addRow(indices, values, lower, upper);
    const { rows, columns, starts, indices, values, cost, lower, upper } = builder.build();
    const rowNames = new Array<string | undefined>(rows).fill(undefined);
    const names = problem.constraints.flatMap(({ name, conditions }) => conditions.map(() => name));
    for (const [k, row] of program.conditionRows.entries()) rowNames[row] = names[k];
    const entries = starts[columns];
    return {
      name: "",
      sense: sign > 0 ? "min" : "max",
      c: cost.map((value) => sign * value + 0),
      offset: sign * program.offset + 0,
      A: {
        format: "csc",
        shape: [rows, columns],
        starts: starts.slice(0, columns + 1),
        indices: indices.slice(0, entries),
        values: values.slice(0, entries),
      },
      rowLower: lower.slice(columns),
      rowUpper: upper.slice(columns),
      colLower: lower.slice(0, columns),
      colUpper: upper.slice(0, columns),
      integers: program.integers,
      rowNames: allNames(rowNames, rows, "R"),
      colNames: allNames(
        problem.variables.map(({ name }) => name),
        columns,
        "C",
      ),
    };
  } finally {
    workspace.release();
  }
}
