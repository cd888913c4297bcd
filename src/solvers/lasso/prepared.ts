import { Budget } from "../../common/budget.js";
import { mapProgress, type Task } from "../../common/task.js";
import { Workspace } from "../../tensor/memory/arena.js";
import { largestMagnitude, scale, total } from "../linalg/vectors.js";
import { LOSSES } from "../proximal/loss-table.js";
import { Run, type SolveSettings, type Standing } from "../proximal/methods/run.js";
import { normalize } from "../proximal/problem.js";
import { columnRange, ONES } from "./columns/columns.js";
import { compress, isWorthCompressing } from "./columns/compress.js";
import { DenseColumns } from "./columns/dense.js";
import type { Blocks, Lasso } from "./columns/lasso.js";
import { Offsets } from "./columns/offsets.js";
import { SparseColumns } from "./columns/sparse.js";
import { HardCases } from "./methods/hard-cases.js";
import { ProximalNewton } from "./methods/proximal-newton.js";
import { PATH_LENGTH } from "./path.js";
import type { Grouping, LassoData } from "./read.js";
import type { GroupLassoPathProgress, GroupLassoPathResult } from "./types.js";

/** Between these mean squares of the largest column, no product that the solver forms can overflow or vanish. */
const [LEAST_SQUARE, MOST_SQUARE] = [1e-60, 1e60];
/** A β that leaves every penalised weight at zero, and whose products are still finite. */
const OVERWHELMING = 1e150;
/** The unpenalised columns alone are fitted this closely, since the largest useful β follows from their residuals. */
const CLOSE_TOLERANCE = 1e-12;

export interface LassoStart {
  weights: Float64Array;
  intercept: number;
}

/** The solver's order of the columns: the intercept, the other unpenalised ones, and then the groups. */
function arrange({ members, offsets, factors }: Grouping, intercept: boolean): { order: Int32Array; blocks: Blocks } {
  const order = new Int32Array(+intercept + members.length);
  const blocks = { offsets: new Int32Array(order.length + 1), factors: new Float64Array(order.length) };
  let [at, count] = [0, 0];
  const close = (factor: number) => {
    blocks.factors[count] = factor;
    blocks.offsets[++count] = at;
  };
  const addFree = (column: number) => {
    order[at++] = column;
    close(0);
  };
  if (intercept) addFree(ONES);
  for (let g = 0; g < factors.length; g++) {
    if (factors[g] === 0) for (let k = offsets[g]; k < offsets[g + 1]; k++) addFree(members[k]);
  }
  const free = count;
  for (let g = 0; g < factors.length; g++) {
    if (factors[g] === 0 || offsets[g] === offsets[g + 1]) continue;
    for (let k = offsets[g]; k < offsets[g + 1]; k++) order[at++] = members[k];
    close(factors[g]);
  }
  return {
    order,
    blocks: { offsets: blocks.offsets.subarray(0, count + 1), factors: blocks.factors.subarray(0, count), free },
  };
}

/**
 * A group lasso that can be solved for one β after another, each from the last. It takes and gives the caller's units.
 * Call `prepare` first, and `release` in a `finally`.
 */
export class PreparedLasso {
  private readonly workspace = new Workspace();
  private readonly offsets = new Offsets();
  private readonly order: Int32Array;
  private readonly blocks: Blocks;
  private inputUnit = 1;
  private targetUnit = 1;
  private lasso!: Lasso;
  /** Each method takes over when the one before it gets no further. The first works on compressed rows. */
  private compressed: ProximalNewton | undefined;
  private whole: ProximalNewton | undefined;
  private hardCases: HardCases | undefined;
  /** The last solve's weights, if `whole` did not end with them. */
  private handOver: Float64Array | undefined;
  private lossAtZero = 0;
  private negligible = 0;

  constructor(private readonly data: LassoData) {
    ({ order: this.order, blocks: this.blocks } = arrange(data.grouping, data.intercept));
  }

  release(): void {
    this.compressed?.release();
    this.whole?.release();
    this.workspace.release();
  }

  /** Gets ready for about so many `solves`. What is not essential is left out once the time of `budget` is up. */
  *prepare(solves = PATH_LENGTH, budget = new Budget()): Task<void> {
    const lasso = yield* this.load();
    this.lasso = lasso;
    yield* this.offsets.remove(lasso, budget);
    const loss = LOSSES[lasso.loss].create({ targets: lasso.targets, shares: lasso.shares, spread: 0 });
    this.lossAtZero = loss.value(new Float64Array(lasso.columns.rows));
    this.negligible = loss.negligible;
    if (!loss.isQuadratic || !this.offsets.isComplete || !isWorthCompressing(lasso, solves)) return;
    for (const task = compress(lasso, this.workspace); !budget.isOutOfTime(); yield) {
      const { done, value } = task.next();
      if (!done) continue;
      this.compressed = value && new ProximalNewton(value, this.workspace);
      return;
    }
  }

  private *load(): Task<Lasso> {
    const { order, blocks } = this;
    const { X, loss, intercept } = this.data;
    const columns = "starts" in X ? new SparseColumns(X, order) : yield* DenseColumns.of(X, order, this.workspace);
    const shares = this.data.sampleWeights?.slice() ?? new Float64Array(X.rows).fill(1);
    normalize(shares);
    scale(shares, 1 / total(shares));
    const targets = this.data.targets.slice();
    if (LOSSES[loss].hasUnits) this.targetUnit = normalize(targets);
    const all = columnRange(0, columns.count);
    const sizes = new Float64Array(columns.count);
    columns.squares(all, shares, sizes);
    const largest = largestMagnitude(sizes.subarray(+intercept));
    if (!(largest > LEAST_SQUARE && largest < MOST_SQUARE) || sizes.some(Number.isNaN)) {
      this.inputUnit = normalize(columns.entries(+intercept, columns.count));
      columns.squares(all, shares, sizes);
    }
    for (let j = 0; j < sizes.length; j++) sizes[j] = Math.sqrt(sizes[j]);
    return { columns, blocks, loss, targets, shares, sizes, gramRounding: 0 };
  }

  /** The least β at which every penalised weight is zero. Call it before any solve. */
  *largestBeta(settings: SolveSettings): Task<number> {
    const method = new ProximalNewton(this.lasso, this.workspace);
    const run = this.newRun({ ...settings, tolerance: CLOSE_TOLERANCE });
    this.whole = method;
    yield* mapProgress(run.drive(method.minimize(run, OVERWHELMING, undefined)), () => undefined);
    return (yield* method.largestScore()) * this.inputUnit * this.targetUnit;
  }

  *solve(
    beta: number,
    settings: SolveSettings,
    start?: LassoStart,
  ): Task<GroupLassoPathResult, GroupLassoPathProgress> {
    const run = this.newRun(settings);
    const ownBeta = Math.min(beta / this.inputUnit / this.targetUnit, OVERWHELMING);
    const from = start ? this.toOwnWeights(start) : this.handOver;
    run.hasWeighedStart = false;
    const inUnits = ({ objective, lowerBound, gap, iterations }: Standing): GroupLassoPathProgress => ({
      beta,
      objective: objective * this.targetUnit * this.targetUnit,
      lowerBound: lowerBound * this.targetUnit * this.targetUnit,
      gap,
      iterations,
    });
    const solution = yield* mapProgress(run.drive(this.minimize(run, ownBeta, from)), inUnits);
    return { status: solution.status, ...inUnits(solution), ...this.toCallersWeights(solution.weights) };
  }

  private newRun(settings: SolveSettings): Run {
    return new Run(this.order.length, this.lossAtZero, this.lasso.columns.rows, this.negligible, settings);
  }

  private *minimize(run: Run, beta: number, start: Float64Array | undefined): Task<void, Standing> {
    this.handOver = undefined;
    let from = start;
    if (this.compressed) {
      yield* this.compressed.minimize(run, beta, from);
      if (run.isOver()) return;
      from = this.compressed.weights;
      this.compressed.release();
      this.compressed = undefined;
    }
    this.whole ??= new ProximalNewton(this.lasso, this.workspace);
    yield* this.whole.minimize(run, beta, from);
    if (run.isOver()) return;
    this.hardCases ??= new HardCases(this.lasso, this.workspace);
    yield* this.hardCases.minimize(run, beta, run.incumbent.point.slice());
    this.handOver = run.incumbent.point.slice();
  }

  private toOwnWeights({ weights, intercept }: LassoStart): Float64Array {
    const unit = this.targetUnit / this.inputUnit;
    const own = Float64Array.from(this.order, (j) => (j === ONES ? intercept / this.targetUnit : weights[j] / unit));
    this.offsets.apply(own);
    return own;
  }

  /** Overwrites `own`. */
  private toCallersWeights(own: Float64Array): LassoStart {
    const { order, targetUnit } = this;
    const first = +this.data.intercept;
    const unit = targetUnit / this.inputUnit;
    const weights = new Float64Array(order.length - first);
    this.offsets.undo(own);
    for (let k = first; k < own.length; k++) if (own[k] !== 0) weights[order[k]] = own[k] * unit;
    return { weights, intercept: first && own[0] * targetUnit };
  }
}
