import type { Task } from "../../../common/task.js";

/** One step's problem: minimise θᵀX·δ + ½·δᵀXᵀD·X·δ + penalty(w + δ) over the working set's columns X. */
export interface NewtonStep {
  /** w, by place in the working set. It is overwritten with w + δ. */
  point: Float64Array;
  /** θ, the loss's gradient at w. */
  duals: Float64Array;
  beta: number;
  /** Each block's condition of optimality is to hold to this share of its radius. */
  precision: number;
}

/**
 * A quadratic model of the loss on a working set, with a way to minimise it. Its curvature D stays as it was when the
 * model was made. The set may grow between steps, up to the model's capacity.
 */
export interface QuadraticModel {
  /** D, by row. */
  readonly curvature: Float64Array;
  readonly capacity: number;
  /** What making the model anew would cost, and what the last step did, in multiply-adds of the dense kernels. */
  readonly setUpCost: number;
  readonly stepCost: number;
  minimize(step: NewtonStep): Task<void>;
  release(): void;
}
