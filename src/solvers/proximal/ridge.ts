/**
 * Many tall ridge regressions of one size, each of which is min f(w) = loss(X·w) + λ/2·‖w − centre‖², by Newton's method.
 * f is λ-strongly convex, so no point is below f(w) − ‖∇f(w)‖² / (2λ). That is the certificate.
 */
import { Budget, type Limits } from "../../common/budget.js";
import { Incumbent } from "../../common/incumbent.js";
import type { StopReason } from "../../common/limits.js";
import type { Task } from "../../common/task.js";
import { multiplyInto, transposed } from "../../tensor/compute/matmul.js";
import { Workspace } from "../../tensor/memory/arena.js";
import { Tensor } from "../../tensor/tensor.js";
import { addGram, factorize, solveFactored } from "../linalg/cholesky.js";
import { rowRange, rowsPerSlice } from "../linalg/slices.js";
import { addScaled, addScaledAt, dot, total } from "../linalg/vectors.js";
import { LOSSES, type LossName } from "./loss-table.js";
import { type Loss, overRows } from "./losses/loss.js";

const DEFAULT_ITERATION_LIMIT = 100;
/** The Hessian is summed over a sample of so many rows a column, which leaves about a sixth of each step's error. */
const SAMPLED_ROWS_PER_COLUMN = 30;
/** A Hessian serves until a step leaves more than this share of the gap. */
const SLOW_PROGRESS = 0.2;
/** A step must gain this share of what its slope promises (Armijo's rule), and is given up when it is this short. */
const SUFFICIENT_DECREASE = 0.1;
const SHORTEST_STEP = 1e-9;
/** The rounding in a sum of positive terms, as a share of it. */
const ROUNDING = 1e-13;

/** One program's data, which the caller fills in. `X` is row-major. */
export interface RidgeData {
  X: Tensor;
  targets: Float64Array;
  centre: Float64Array;
}

export interface RidgePrograms {
  count: number;
  rows: number;
  columns: number;
  loss: LossName;
  /** λ, above 0. */
  strength: number;
  /** Overwrites `data` with that of one program. It is called for each in order. */
  fill(index: number, data: RidgeData): Task<void>;
}

/** The sums over the programs so far. */
export interface RidgeResult {
  status: "optimal" | StopReason;
  objective: number;
  lowerBound: number;
  /** The number of programs that are done. */
  done: number;
  /** One row a program. */
  weights: Tensor;
}

/** The buffers that serve each program in turn. */
class RidgeSolver {
  readonly data: RidgeData;
  private readonly shares: Float64Array;
  private readonly hessian: Tensor;
  private readonly sample: Tensor;
  /** One entry a row. */
  private readonly duals: Tensor;
  private readonly change: Tensor;
  private readonly predictions: Float64Array;
  private readonly trial: Float64Array;

  constructor(
    private readonly programs: RidgePrograms,
    workspace: Workspace,
  ) {
    const { rows, columns } = programs;
    this.hessian = workspace.zeros([columns, columns]);
    this.sample = workspace.zeros([Math.min(rows, SAMPLED_ROWS_PER_COLUMN * columns), columns]);
    this.duals = workspace.zeros([rows, 1]);
    this.change = workspace.zeros([rows, 1]);
    const X = workspace.zeros([rows, columns]);
    this.data = { X, targets: new Float64Array(rows), centre: new Float64Array(columns) };
    this.shares = new Float64Array(rows).fill(1 / rows);
    this.predictions = new Float64Array(rows);
    this.trial = new Float64Array(rows);
  }

  private *forEachSlice(visit: (X: Tensor, rowsOf: (vector: Tensor) => Tensor) => void): Task<void> {
    const { rows, columns } = this.programs;
    for (let first = 0, size = rowsPerSlice(4 * columns); first < rows; first += size) {
      const rowsOf = (matrix: Tensor): Tensor => rowRange(matrix, first, Math.min(size, rows - first));
      visit(rowsOf(this.data.X), rowsOf);
      yield;
    }
  }

  /** Overwrites `change` with X·w. */
  private apply(w: Float64Array): Task<void> {
    return this.forEachSlice((X, rowsOf) => multiplyInto(rowsOf(this.change), X, new Tensor(w, [w.length, 1])));
  }

  /** ∇f at the present predictions, where w − centre is `offset`. */
  private *gradient(loss: Loss, offset: Float64Array): Task<Float64Array> {
    yield* overRows(loss, (part, slice) => part.gradient(slice(this.predictions), slice(this.duals.data)));
    const gradient = offset.map((entry) => this.programs.strength * entry);
    const column = new Tensor(gradient, [gradient.length, 1]);
    yield* this.forEachSlice((X, rowsOf) => multiplyInto(column, transposed(X), rowsOf(this.duals), true));
    return gradient;
  }

  /** On tall data, rows are drawn at even steps of the running sum of their curvature. That only slows the steps. */
  private *factorizeHessian(loss: Loss): Task<void> {
    const { rows, columns, strength } = this.programs;
    const { hessian, sample, trial: curvatures } = this;
    yield* overRows(loss, (part, slice) => part.curvature(slice(this.predictions), slice(curvatures)));
    const [capacity] = sample.shape;
    const spacing = total(curvatures) / capacity;
    sample.data.fill(0);
    let taken = 0;
    for (let row = 0, passed = spacing / 2; row < rows && taken < capacity; row++) {
      passed += curvatures[row];
      const weight = capacity === rows ? curvatures[row] : spacing * Math.floor(passed / spacing);
      if (!(weight > 0)) continue;
      passed -= weight;
      addScaledAt(sample.data, columns * taken++, Math.sqrt(weight), this.data.X.data, columns * row, columns);
    }
    hessian.data.fill(0);
    for (let j = 0; j < columns; j++) hessian.data[j * columns + j] = strength;
    yield* addGram(hessian, transposed(rowRange(sample, 0, taken)));
    yield* factorize(hessian);
  }

  /** f after a step along `direction`, whose product with X is `change`. Overwrites `trial` with its predictions. */
  private *valueAfter(loss: Loss, offset: Float64Array, direction: Float64Array, step: number): Task<number> {
    const { trial } = this;
    trial.set(this.predictions);
    addScaled(trial, step, this.change.data);
    const moved = offset.map((entry, j) => entry + step * direction[j]);
    const penalty = (this.programs.strength / 2) * dot(moved, moved);
    return penalty + (yield* overRows(loss, (part, slice) => part.value(slice(trial))));
  }

  /** Solves the program in `data` from its centre. The incumbent's point is w − centre. */
  *solve(incumbent: Incumbent, allowedGap: (value: number) => number, budget: Budget): Task<RidgeResult["status"]> {
    const { predictions, shares, data } = this;
    const loss = LOSSES[this.programs.loss].create({ targets: data.targets, shares, spread: 0 });
    const offset = new Float64Array(data.centre.length);
    yield* this.apply(data.centre);
    predictions.set(this.change.data);
    let value = yield* this.valueAfter(loss, offset, offset, 0);
    for (let lastGap = 0; ; budget.countIteration()) {
      const gradient = yield* this.gradient(loss, offset);
      const gap = dot(gradient, gradient) / (2 * this.programs.strength);
      incumbent.take(offset, value, ROUNDING * value);
      incumbent.raiseBound(value - gap, ROUNDING * (value + gap));
      incumbent.raiseBound(0, 0);
      if (incumbent.isCrossed) return "numericalTrouble";
      if (incumbent.isWithin(allowedGap(value))) return "optimal";
      if (budget.isSpent()) return budget.stopReason as StopReason;

      if (gap > SLOW_PROGRESS * lastGap) yield* this.factorizeHessian(loss);
      lastGap = gap;
      const direction = gradient.map((entry) => -entry);
      solveFactored(this.hessian, direction);
      yield* this.apply(direction);
      const slope = SUFFICIENT_DECREASE * dot(gradient, direction);
      let step = 2;
      do {
        step /= 2;
        if (step < SHORTEST_STEP) return "numericalTrouble";
        value = yield* this.valueAfter(loss, offset, direction, step);
      } while (!(value <= incumbent.value + incumbent.valueRounding + step * slope));
      addScaled(offset, step, direction);
      predictions.set(this.trial);
    }
  }
}

/**
 * `tolerance` bounds the gap of the sum relative to the sum, and `iterationLimit` each program's steps. Programs that
 * come after the time limit stay at their centres, and are only evaluated.
 */
export function* solveRidgePrograms(
  programs: RidgePrograms,
  {
    tolerance,
    timeLimitMs = Number.POSITIVE_INFINITY,
    iterationLimit = DEFAULT_ITERATION_LIMIT,
  }: Limits & { tolerance: number },
): Task<RidgeResult, RidgeResult> {
  const { count, columns } = programs;
  const weights = new Tensor(new Float64Array(count * columns), [count, columns]);
  const result: RidgeResult = { status: "optimal", objective: 0, lowerBound: 0, done: 0, weights };
  const clock = new Budget({ timeLimitMs });
  const workspace = new Workspace();
  try {
    const solver = new RidgeSolver(programs, workspace);
    // What earlier programs have left of their share of the gap spares the easy ones their steps.
    const allowedGap = (value: number): number =>
      tolerance * value + (tolerance * result.objective - (result.objective - result.lowerBound)) / 2;
    for (let index = 0; index < count; index++) {
      yield* programs.fill(index, solver.data);
      const incumbent = new Incumbent(new Float64Array(columns));
      const budget = new Budget({ iterationLimit, timeLimitMs: clock.isOutOfTime() ? 0 : undefined });
      const status = yield* solver.solve(incumbent, (value) => Math.max(tolerance * value, allowedGap(value)), budget);
      if (result.status === "optimal" || status === "numericalTrouble") result.status = status;
      weights.data.set(solver.data.centre, index * columns);
      addScaledAt(weights.data, index * columns, 1, incumbent.point, 0, columns);
      result.objective += incumbent.value;
      result.lowerBound += incumbent.bound;
      result.done++;
      yield result;
    }
    return result;
  } finally {
    workspace.release();
  }
}
