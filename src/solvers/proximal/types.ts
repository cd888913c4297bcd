import type { SolverOptions, StopReason } from "../../common/limits.js";
import type { Matrix, Vector } from "../../tensor/arguments.js";
import type { Tensor } from "../../tensor/tensor.js";
import type { LossName } from "./loss-table.js";

/** The data, the loss and the strength of the penalty. */
export interface RegressionProblem {
  /** One row a sample. For an intercept, add a column of ones. */
  X: Matrix;
  /** One target a row: any numbers under the squared loss, 0 or 1 under the logistic loss. */
  y: Vector;
  /** The loss on each row. The objective has its weighted mean. Default: `"squared"`. */
  loss?: LossName;
  /** The strength of the penalty, at least 0. */
  beta: number;
  /** One weight a row, at least 0 and not all 0. Only their ratios matter. Default: all equal. */
  sampleWeights?: Vector;
}

/** How the cones `Gᵢ·vᵢ ≥ 0` and `Gᵢ·wᵢ ≥ 0` enter: as constraints, not at all, or as a penalty. */
export type ConvexForm = "exact" | "relaxed" | "hinge";

/** Minimise `loss(Σ Dᵢ·X·(vᵢ − wᵢ)) + beta·Σ (‖vᵢ‖ + ‖wᵢ‖)`, where `Dᵢ = diag(X·uᵢ ≥ 0)` and `Gᵢ = (2Dᵢ − I)·X`. */
export interface ConvexReluProblem extends RegressionProblem {
  /** The gates uᵢ, one a row. */
  gates: Matrix;
  /** Default: `"exact"`. */
  form?: ConvexForm;
  /** The price of each gate's mean violation of its cones. The hinge form needs it, and the others ignore it. */
  rho?: number;
}

/** What the proximal solver tells `onProgress`, after each of its proximal steps and ten times a second. */
export interface ProximalProgress {
  /** The objective at the best point so far. */
  objective: number;
  /** No point has a lower objective than this. */
  lowerBound: number;
  /** `objective − lowerBound`, relative to the objective. */
  gap: number;
  /** The number of Newton steps, and of rounds of splitting or of sweeps, so far. */
  iterations: number;
}

/** `tolerance` bounds `objective − lowerBound` relative to the objective. Default: 1e-6. */
export interface ProximalOptions<Start> extends SolverOptions<ProximalProgress> {
  /** Where to start, such as the result of a nearby problem. Default: zero weights. */
  warmStart?: Start;
}

/** How near to the optimum a result is proven to be. */
export interface Certificate extends ProximalProgress {
  /** `"optimal"` if the gap is within the tolerance, and otherwise why the solver stopped. */
  status: "optimal" | StopReason;
}

/** What `solveConvexRelu` returns. */
export interface ConvexReluResult extends Certificate {
  /** The weights that add to the prediction, one row a gate. */
  v: Tensor;
  /** The weights that subtract from it, one row a gate. In the relaxed form they are all zero. */
  w: Tensor;
}
