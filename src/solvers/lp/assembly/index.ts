/** What the WebAssembly build of the core exports. See ../run-simplex.ts for its caller. */
import { Job } from "../core/job.js";
import { Simplex } from "../core/simplex.js";
import { Budget } from "./budget.js";
import type { int } from "./memory.js";

export { clear, floats, integers } from "./memory.js";

export function solve(
  rows: int,
  columns: int,
  starts: Int32Array,
  indices: Int32Array,
  values: Float64Array,
  cost: Float64Array,
  lower: Float64Array,
  upper: Float64Array,
  basis: Int32Array,
  primal: Float64Array,
  dual: Float64Array,
  ray: Float64Array,
  isWarm: bool,
  tolerance: number,
): int {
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
    isWarm,
    tolerance,
  );
  return new Simplex(job, new Budget()).solve();
}
