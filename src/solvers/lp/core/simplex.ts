import type { Budget } from "../../../common/budget.js";
import { AT_LOWER, AT_UPPER, BASIC, INFEASIBLE, OPTIMAL, STOPPED, TROUBLE, UNBOUNDED } from "./codes.js";
import { DualSimplex } from "./dual-simplex.js";
import type { Job } from "./job.js";
import type { int } from "./memory.js";
import { PivotCount } from "./pivot-count.js";
import { PrimalSimplex } from "./primal-simplex.js";
import { Tableau } from "./tableau.js";

const { abs, max } = Math;
const INFINITY = Number.POSITIVE_INFINITY;
/** Each method removes what the other's perturbation left. If they take more turns than this, they are undoing it. */
const MAX_TURNS = 12;
/** With this many dual violations to each primal one, it is quicker to mend those first and go on by the primal method. */
const NEARLY_FEASIBLE = 9;
/**
 * With this many rows to each column, the primal method may creep over a vertex for every few rows, where the dual one
 * leaps from one violated row to the next.
 */
const TALL = 100;
/** In phase 1 a free variable gets this wide a box, so that it enters the basis early. */
const FREE_BOX = 1000;
/** Phase 1 has found an improving ray if its objective is below minus this, which the tolerances cannot explain. */
const CLEAR_SLOPE = 1e-2;
/** The share of the terms of a sum that rounding can account for. */
const ROUNDING = 1e-14;

/** Brings a scaled program to an optimal basis or a ray, by turns of the dual and the primal method. */
export class Simplex {
  private readonly tableau: Tableau;
  private readonly dual: DualSimplex;
  private readonly primal: PrimalSimplex;
  private readonly pivotCount: PivotCount;
  /** Whether the job's `ray` holds an improving direction, so that any feasible point proves it unbounded. */
  private hasDirection: boolean = false;

  constructor(
    private readonly job: Job,
    budget: Budget,
  ) {
    const { tolerance } = job;
    const tableau = new Tableau(job);
    const pivotCount = new PivotCount(budget, tableau.variables);
    this.tableau = tableau;
    this.pivotCount = pivotCount;
    this.dual = new DualSimplex(tableau, pivotCount, tolerance / 10, tolerance);
    this.primal = new PrimalSimplex(tableau, pivotCount, tolerance / 10, tolerance / 100);
  }

  /** Writes the answer into the job, and returns its status. Nothing is checked. */
  solve(): int {
    this.restoreBounds();
    this.tableau.refactor();
    this.restoreCosts();
    this.dual.reset();
    const status = this.takeTurns();
    this.writeSolution(status);
    return status === STOPPED && this.pivotCount.isCircling() ? TROUBLE : status;
  }

  private takeTurns(): int {
    const { tableau, dual, primal } = this;
    const { isWarm } = this.job;
    const dualViolations = this.countDualViolations();
    let isFeasible = false;
    if (isWarm || dualViolations > 0) {
      tableau.computePrimal();
      const primalViolations = this.countPrimalViolations();
      const isTall = tableau.rows >= TALL * tableau.columns;
      const prefersDual = dualViolations > 0 && (isTall || NEARLY_FEASIBLE * (primalViolations - 1) >= dualViolations);
      if (prefersDual && this.runPhaseOne() === STOPPED) return STOPPED;
      // Where flips alone restore dual feasibility, the dual method is the quicker from a feasible basis too.
      isFeasible = !prefersDual && primalViolations === 0 && dualViolations > 0;
    }
    for (let turn = 0; turn < MAX_TURNS; turn++) {
      if (!isFeasible) {
        let status = dual.run();
        while (status === INFEASIBLE && this.forgiveRounding()) status = dual.run();
        this.restoreCosts();
        if (status !== OPTIMAL) return status;
      } else if (this.isDualFeasible()) {
        return OPTIMAL;
      } else if (this.hasDirection) {
        return UNBOUNDED;
      } else {
        const status = primal.run();
        this.restoreBounds();
        if (status !== OPTIMAL && status !== UNBOUNDED) return status;
        if (status === UNBOUNDED) {
          this.writeImprovingRay();
          tableau.computePrimal();
        }
        tableau.computeDual();
        dual.reset();
      }
      tableau.refinePrimal();
      isFeasible = this.countPrimalViolations() === 0;
    }
    // The certificate decides whether what is left matters.
    return OPTIMAL;
  }

  private restoreBounds(): void {
    const { tableau } = this;
    const { lower, upper } = this.job;
    for (let j = 0; j < tableau.variables; j++) {
      tableau.lower[j] = lower[j];
      tableau.upper[j] = upper[j];
    }
    tableau.applyBounds();
  }

  private restoreCosts(): void {
    const { cost, columns } = this.job;
    const { tableau } = this;
    for (let j = 0; j < tableau.variables; j++) tableau.cost[j] = j < columns ? cost[j] : 0;
    tableau.computeDual();
  }

  private countPrimalViolations(): int {
    const { tableau } = this;
    let count = 0;
    for (let p = 0; p < tableau.rows; p++) if (tableau.primalViolation(p) > this.dual.primalTolerance) count++;
    return count;
  }

  private isDualFeasible(): boolean {
    const { tableau } = this;
    for (let j = 0; j < tableau.variables; j++) if (tableau.dualViolation(j) > this.primal.dualTolerance) return false;
    return true;
  }

  /** The number of reduced costs that have the wrong sign, with no other bound to flip to. */
  private countDualViolations(): int {
    let count = 0;
    const { tableau } = this;
    const { lower, upper } = this.job;
    for (let j = 0; j < tableau.variables; j++) {
      if (tableau.dualViolation(j) > this.job.tolerance && upper[j] - lower[j] === INFINITY) count++;
    }
    return count;
  }

  /**
   * Minimises the sum of dual violations, as the same program with small boxes for bounds (Fourer, 1994). Its points
   * are the program's rays. Whatever violation remains is shifted away by the dual method.
   */
  private runPhaseOne(): int {
    const { tableau } = this;
    const { lower, upper, cost, ray } = this.job;
    for (let j = 0; j < tableau.variables; j++) {
      const width = lower[j] === -INFINITY && upper[j] === INFINITY ? FREE_BOX : 1;
      tableau.lower[j] = lower[j] === -INFINITY ? -width : 0;
      tableau.upper[j] = upper[j] === INFINITY ? width : 0;
    }
    tableau.applyBounds();
    const status = this.dual.run();
    let slope: number = 0;
    for (let j = 0; j < tableau.variables; j++) {
      ray[j] = this.valueOf(j);
      if (j < tableau.columns) slope += cost[j] * ray[j];
    }
    this.hasDirection = status === OPTIMAL && slope < -CLEAR_SLOPE;
    this.restoreBounds();
    tableau.computeDual();
    if (status === STOPPED) this.restoreCosts();
    return status;
  }

  /** Widens the bound that the dual method could not reach, if it misses by no more than the tolerance or rounding. */
  private forgiveRounding(): boolean {
    const { tableau } = this;
    const { lower, upper } = this.job;
    const { blocked } = this.dual;
    const { starts, indices, values } = tableau.matrix;
    const multipliers = this.job.dual;
    this.writeMultipliers(multipliers);
    let terms: number = 0;
    for (let j = 0; j < tableau.variables; j++) {
      const value = this.valueOf(j);
      for (let k = starts[j]; k < starts[j + 1]; k++) {
        terms += abs(multipliers[tableau.columns + indices[k]] * values[k] * value);
      }
    }
    const violation = tableau.primalViolation(blocked);
    if (!(violation <= max(this.job.tolerance, ROUNDING * terms))) return false;
    const variable = tableau.basic[blocked];
    lower[variable] -= 2 * violation;
    upper[variable] += 2 * violation;
    tableau.lower[variable] = tableau.basicLower[blocked] = lower[variable];
    tableau.upper[variable] = tableau.basicUpper[blocked] = upper[variable];
    return true;
  }

  private valueOf(variable: int): number {
    const position = this.tableau.positions[variable];
    return position < 0 ? this.tableau.values[variable] : this.tableau.basicValues[position];
  }

  private writeMultipliers(ray: Float64Array): void {
    const { columns, inverseRow, basicValues, basicUpper } = this.tableau;
    const sign = basicValues[this.dual.blocked] > basicUpper[this.dual.blocked] ? 1 : -1;
    ray.fill(0, 0, ray.length);
    for (let k = 0; k < inverseRow.count; k++) ray[columns + inverseRow.indices[k]] = sign * inverseRow.values[k];
  }

  private writeImprovingRay(): void {
    const { ray } = this.job;
    const { basic, pivotColumn, reducedCosts } = this.tableau;
    const { unblocked } = this.primal;
    this.hasDirection = true;
    ray.fill(0, 0, ray.length);
    ray[unblocked] = reducedCosts[unblocked] < 0 ? 1 : -1;
    for (let k = 0; k < pivotColumn.count; k++) {
      ray[basic[pivotColumn.indices[k]]] = -ray[unblocked] * pivotColumn.values[k];
    }
  }

  private writeSolution(status: int): void {
    const { variables, positions, moves, reducedCosts } = this.tableau;
    const { primal, dual, basis } = this.job;
    if (status === INFEASIBLE) this.writeMultipliers(this.job.ray);
    else if (status !== OPTIMAL && status !== UNBOUNDED) this.tableau.computePrimal();
    for (let j = 0; j < variables; j++) {
      primal[j] = this.valueOf(j);
      dual[j] = reducedCosts[j];
      basis[j] = positions[j] >= 0 ? BASIC : moves[j] || (reducedCosts[j] < 0 ? AT_UPPER : AT_LOWER);
    }
  }
}
