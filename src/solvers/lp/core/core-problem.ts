import type { int } from "./memory.js";

/** A scaled `StandardForm`, and the arrays of its `Solution`, which the simplex method fills. */
export class CoreProblem {
  constructor(
    readonly rows: int,
    readonly columns: int,
    readonly starts: Int32Array,
    readonly indices: Int32Array,
    readonly values: Float64Array,
    readonly cost: Float64Array,
    readonly lower: Float64Array,
    readonly upper: Float64Array,
    /** At first, the basis to start from. */
    readonly basis: Int32Array,
    readonly primal: Float64Array,
    readonly dual: Float64Array,
    readonly ray: Float64Array,
    readonly tolerance: number,
  ) {}
}
