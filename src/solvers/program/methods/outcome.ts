import type { Status } from "../../lp/problem/standard-form.js";
import type { Tangent } from "./cuts.js";

/** Where a minimisation stands. Both numbers include the program's offset. */
export interface ProgramStanding {
  value: number;
  bound: number;
  nodes: number;
}

/** How a minimisation ended. */
export interface Outcome extends ProgramStanding {
  status: Status;
  /** The best point; if `value` is Infinity, the last one. */
  x: Float64Array;
  /** For the program's rows: their duals, or if it is infeasible a proof of that where there is one. */
  multipliers: Float64Array | undefined;
  cuts: readonly Tangent[];
  /** The columns' spans. */
  span: Float64Array;
}
