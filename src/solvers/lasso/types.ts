import type { SolverOptions } from "../../common/limits.js";
import type { Matrix, Vector } from "../../tensor/arguments.js";
import type { SparseMatrix } from "../lp/problem/types.js";
import type { Certificate, ProximalProgress, RegressionProblem } from "../proximal/types.js";

export type { SparseMatrix };

/** Minimise `loss(X·w + intercept) + beta·Σ groupWeights[g]·‖w_g‖`. */
export interface GroupLassoProblem extends Omit<RegressionProblem, "X"> {
  /** One row a sample, dense or sparse. */
  X: Matrix | SparseMatrix;
  /** Lists of column numbers that hold each column once. Default: each column alone, which is the lasso. */
  groups?: readonly Vector[];
  /** One factor a group, at least 0. A group with 0 is not penalised. Default: all 1. */
  groupWeights?: Vector;
  /** Whether to fit an intercept, which is not penalised. Default: false. */
  intercept?: boolean;
}

/** A group lasso with a list of penalties. */
export interface GroupLassoPathProblem extends Omit<GroupLassoProblem, "beta"> {
  /**
   * The strengths of the penalty, each at least 0, in any order. Default: 100 in equal ratios, from the least that
   * leaves every penalised weight at zero down to 1% of it.
   */
  betas?: Vector;
}

/** Where a group lasso starts, such as the result of a nearby problem. */
export interface GroupLassoStart {
  /** One weight a column. */
  weights: Vector;
  /** Default 0. */
  intercept?: number;
}

/** What `solveGroupLasso` returns. */
export interface GroupLassoResult extends Certificate {
  /** One weight a column. A group that is left out has exact zeros. */
  weights: Float64Array;
  /** 0 unless the problem has one. */
  intercept: number;
}

/** What `solveGroupLassoPath` tells `onProgress`. */
export interface GroupLassoPathProgress extends ProximalProgress {
  /** The penalty that is being solved for. */
  beta: number;
}

/** `tolerance` and `iterationLimit` hold for each penalty, and `timeLimitMs` for the whole path. */
export interface GroupLassoPathOptions extends SolverOptions<GroupLassoPathProgress> {
  /** Where the largest penalty starts. Default: zero weights. */
  warmStart?: GroupLassoStart;
}

/** One of the results of `solveGroupLassoPath`. */
export interface GroupLassoPathResult extends GroupLassoResult {
  /** The penalty that it solves. */
  beta: number;
}
