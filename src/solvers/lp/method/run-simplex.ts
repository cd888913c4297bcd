import { choice } from "../../../common/backend.js";
import type { Budget } from "../../../common/budget.js";
import { FREE, INFEASIBLE, UNBOUNDED } from "../core/codes.js";
import { Job } from "../core/job.js";
import { floats, integers } from "../core/memory.js";
import { Simplex } from "../core/simplex.js";
import type { Solution, StandardForm, Status } from "../problem/standard-form.js";
import { solveCompiled } from "./compiled-core.js";

/** By code. */
const STATUSES: Status[] = ["optimal", "infeasible", "unbounded", "numericalTrouble"];

/**
 * Solves a scaled program to about `tolerance`, from the basis `start` if there is one. Checks nothing, and may widen
 * the program's bounds by rounding.
 */
export function runSimplex(
  program: StandardForm,
  start: Int32Array | undefined,
  tolerance: number,
  budget: Budget,
): Solution {
  const { rows, columns, starts, indices, values, cost, lower, upper } = program;
  const basis = integers(columns + rows);
  if (start !== undefined) basis.set(start);
  else for (let j = 0; j < columns; j++) basis[j] = FREE;
  const primal = floats(columns + rows);
  const dual = floats(columns + rows);
  const ray = floats(columns + rows);
  const job = new Job(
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
    start !== undefined,
    tolerance,
  );
  const code = (choice.backend === "js" ? undefined : solveCompiled(job, budget)) ?? new Simplex(job, budget).solve();
  const hasRay = code === INFEASIBLE || code === UNBOUNDED;
  return { status: budget.stopReason ?? STATUSES[code], primal, dual, basis, ray: hasRay ? ray : undefined };
}
