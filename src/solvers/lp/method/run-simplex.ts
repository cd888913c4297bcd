import { choice } from "../../../common/backend.js";
import type { Budget } from "../../../common/budget.js";
import { FREE, INFEASIBLE, UNBOUNDED } from "../core/codes.js";
import { CoreProblem } from "../core/core-problem.js";
import { floats, integers } from "../core/memory.js";
import { Simplex } from "../core/simplex.js";
import type { Solution, StandardForm, Status } from "../problem/standard-form.js";
import { solveCompiled } from "./compiled-core.js";

/** By code. */
export const STATUSES: Status[] = ["optimal", "infeasible", "unbounded", "numericalTrouble"];

/** A scaled program with room for its solution. It starts from the basis `start`, or else from the logicals. */
export function coreProblemOf(form: StandardForm, start: Int32Array | undefined, tolerance: number): CoreProblem {
  const { rows, columns, starts, indices, values, cost, lower, upper } = form;
  const basis = integers(columns + rows);
  if (start !== undefined) basis.set(start);
  else for (let j = 0; j < columns; j++) basis[j] = FREE;
  const primal = floats(columns + rows);
  const dual = floats(columns + rows);
  const ray = floats(columns + rows);
  return new CoreProblem(
    rows,
    columns,
    starts,
    indices,
    values,
    cost,
    lower,
    upper,
    basis,
    primal,
    dual,
    ray,
    tolerance,
  );
}

/** Solves a scaled program to about `tolerance`, from the basis `start` if there is one. Checks nothing. */
export function runSimplex(
  form: StandardForm,
  start: Int32Array | undefined,
  tolerance: number,
  budget: Budget,
): Solution {
  const problem = coreProblemOf(form, start, tolerance);
  const compiled = choice.backend === "js" ? undefined : solveCompiled(problem, budget);
  const code = compiled ?? new Simplex(problem, budget).solve();
  const { primal, dual, basis, ray } = problem;
  const hasRay = code === INFEASIBLE || code === UNBOUNDED;
  return { status: budget.stopReason ?? STATUSES[code], primal, dual, basis, ray: hasRay ? ray : undefined };
}
