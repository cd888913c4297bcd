import type { SolverOptions, StopReason } from "../../common/limits.js";
import type { Vector } from "../../tensor/arguments.js";

/** What `onProgress` is told, about ten times a second and after each better point. */
export interface MipProgress {
  /** The objective of the best point so far. Without one, +Infinity, or −Infinity when maximising. */
  objective: number;
  /** No feasible point is better than this. */
  bound: number;
  /** `|objective − bound| / |objective|`; Infinity without a point. */
  gap: number;
  /** The nodes of the search tree that have been solved. */
  nodes: number;
  /** Simplex pivots so far. */
  iterations: number;
  /** Milliseconds since the search began. */
  elapsedMs: number;
}

/** The options of `solveMip`. `tolerance` is the relative gap, 1e-4 by default, and `iterationLimit` counts pivots. */
export interface MipOptions extends SolverOptions<MipProgress> {
  /**
   * A guess, with one value a column, such as the `x` of an earlier result. Its integers are rounded, and if it breaks a
   * row its other columns are solved for. A guess that cannot be made feasible is ignored.
   */
  start?: Vector;
  /** The most memory that the search tree may take, in MiB. Default 256. */
  memoryLimitMb?: number;
}

/** The options of `solveMipAsync`. */
export interface AsyncMipOptions extends MipOptions {
  /** Aborting rejects the promise with the signal's reason. */
  signal?: AbortSignal;
}

/** The answer to an integer program. */
export interface MipResult extends Omit<MipProgress, "elapsedMs"> {
  /** `"optimal"` means that `gap` is within the tolerance. The last three say why the solver stopped short of that. */
  status: "optimal" | "infeasible" | "unbounded" | StopReason;
  /** The best feasible point, with whole numbers exactly in the integer columns. It is empty if none was found. */
  x: Float64Array;
}
