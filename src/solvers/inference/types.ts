import type { SolverOptions, StopReason } from "../../common/limits.js";

/** How far a minimisation has come. */
export interface MinimizeProgress {
  /** Pivots, Newton steps and cutting planes so far. */
  iterations: number;
  /** The objective at the current point. */
  value: number;
  /** The best proven bound so far. */
  lowerBound: number;
}

/** The result of a minimisation. */
export interface Minimum {
  /** `"optimal"` only if `value − lowerBound` is within the tolerance. */
  status: "optimal" | "infeasible" | "unbounded" | StopReason;
  /** The best point found. It is in the domain, unless `value` is Infinity. */
  y: Float64Array;
  /** The objective at `y`; Infinity if no point of the domain was found, and −Infinity if there is no minimum. */
  value: number;
  /** No point of the domain has a smaller objective. */
  lowerBound: number;
  /** Pivots, Newton steps and cutting planes, in all. */
  iterations: number;
  /** If unbounded: a direction from `y` that stays in the domain, along which the objective falls for ever. */
  ray?: Float64Array;
}

/** The options of one minimisation, once they have been read. */
export interface SearchOptions extends SolverOptions<MinimizeProgress> {
  tolerance: number;
  /** Go on until the point itself, not only its value, is known to rounding. */
  isPointWanted?: boolean;
}

/** The default of `tolerance`. */
export const DEFAULT_TOLERANCE = 1e-9;
