import type { Budget } from "./budget.js";
import { DualSimplex } from "./dual-simplex.js";
import { floats, integers } from "./memory.js";
import { PrimalSimplex } from "./primal-simplex.js";
import { AT_LOWER, AT_UPPER, BASIC, type Program, type Solution, type Status } from "./program.js";
import { type Capacity, Tableau } from "./tableau.js";

const { abs, max } = Math;
const INFINITY = Number.POSITIVE_INFINITY;
/** Each method removes what the other's perturbation left. If they take more turns than this, they are undoing it. */
const MAX_TURNS = 12;
/** In phase 1 a free variable gets this wide a box, so that it enters the basis early. */
const FREE_BOX = 1000;
/** The share of the terms of a sum that rounding can account for. */
const ROUNDING = 1e-14;

/** Brings a scaled program to an optimal basis or a ray, by turns of the dual and the primal method. */
class Simplex {
  private readonly tableau: Tableau;
  private readonly dual: DualSimplex;
  private readonly primal: PrimalSimplex;
  /** The program's own bounds, but widened where a violation was found to be rounding. */
  private readonly lower: Float64Array;
  private readonly upper: Float64Array;
  private tolerance = 0;

  constructor(capacity: Capacity) {
    this.tableau = new Tableau(capacity);
    this.dual = new DualSimplex(this.tableau, capacity);
    this.primal = new PrimalSimplex(this.tableau, capacity);
    this.lower = floats(capacity.rows + capacity.columns);
    this.upper = floats(capacity.rows + capacity.columns);
  }

  solve(program: Program, start: Int32Array | undefined, tolerance: number, budget: Budget): Solution {
    const { tableau, dual, primal } = this;
    this.tolerance = tolerance;
    dual.primalTolerance = primal.primalTolerance = tolerance / 10;
    dual.dualTolerance = tolerance;
    primal.dualTolerance = tolerance / 100;
    tableau.load(program, start);
    for (let j = 0; j < tableau.variables; j++) {
      this.lower[j] = program.lower[j];
      this.upper[j] = program.upper[j];
    }
    this.restoreBounds();
    tableau.refactor();
    this.restoreCosts(program);
    dual.reset();
    const status = this.takeTurns(program, start !== undefined, budget);
    return this.solution(status);
  }

  private takeTurns(program: Program, isWarm: boolean, budget: Budget): Status {
    const { tableau, dual, primal } = this;
    // Far more pivots than any program needs, unless rounding has led the method into a circle.
    const lastIteration = budget.iterations + 1000 + 50 * tableau.variables;
    if (isWarm) tableau.computePrimal();
    let isFeasible = isWarm && this.isPrimalFeasible();
    if (!isFeasible && this.needsPhaseOne()) {
      const status = this.runPhaseOne(program, budget, lastIteration);
      if (status === "timeLimit" || status === "iterationLimit") return status;
    }
    for (let turn = 0; turn < MAX_TURNS; turn++) {
      if (!isFeasible) {
        let status = dual.run(budget, lastIteration);
        while (status === "infeasible" && this.forgiveRounding()) status = dual.run(budget, lastIteration);
        this.restoreCosts(program);
        if (status !== "optimal") return status;
      } else if (this.isDualFeasible()) {
        return "optimal";
      } else {
        const status = primal.run(budget, lastIteration);
        this.restoreBounds();
        if (status !== "optimal" && status !== "unbounded") return status;
        if (status === "unbounded") {
          tableau.computePrimal();
          if (this.isPrimalFeasible()) return status;
        }
        tableau.computeDual();
        dual.reset();
      }
      tableau.refinePrimal();
      isFeasible = this.isPrimalFeasible();
    }
    // The certificate decides whether what is left matters.
    return "optimal";
  }

  private restoreBounds(): void {
    const { tableau, lower, upper } = this;
    for (let j = 0; j < tableau.variables; j++) {
      tableau.lower[j] = lower[j];
      tableau.upper[j] = upper[j];
    }
    tableau.applyBounds();
  }

  private restoreCosts({ cost, columns }: Program): void {
    const { tableau } = this;
    for (let j = 0; j < tableau.variables; j++) tableau.cost[j] = j < columns ? cost[j] : 0;
    tableau.computeDual();
  }

  private isPrimalFeasible(): boolean {
    const { tableau } = this;
    for (let p = 0; p < tableau.rows; p++) if (tableau.primalViolation(p) > this.dual.primalTolerance) return false;
    return true;
  }

  private isDualFeasible(): boolean {
    const { tableau } = this;
    for (let j = 0; j < tableau.variables; j++) if (tableau.dualViolation(j) > this.primal.dualTolerance) return false;
    return true;
  }

  /** Whether some reduced cost has the wrong sign, with no other bound to flip to. */
  private needsPhaseOne(): boolean {
    const { tableau, lower, upper } = this;
    for (let j = 0; j < tableau.variables; j++) {
      if (tableau.dualViolation(j) > this.tolerance && upper[j] - lower[j] === INFINITY) return true;
    }
    return false;
  }

  /**
   * Minimises the sum of dual violations, as the same program with small boxes for bounds (Fourer, 1994). Whatever
   * violation remains is shifted away by the dual method, and shows as a ray in the primal method.
   */
  private runPhaseOne(program: Program, budget: Budget, lastIteration: number): Status {
    const { tableau, lower, upper } = this;
    for (let j = 0; j < tableau.variables; j++) {
      const width = lower[j] === -INFINITY && upper[j] === INFINITY ? FREE_BOX : 1;
      tableau.lower[j] = lower[j] === -INFINITY ? -width : 0;
      tableau.upper[j] = upper[j] === INFINITY ? width : 0;
    }
    tableau.applyBounds();
    const status = this.dual.run(budget, lastIteration);
    this.restoreBounds();
    tableau.computeDual();
    if (status === "timeLimit" || status === "iterationLimit") this.restoreCosts(program);
    return status;
  }

  /** Widens the bound that the dual method could not reach, if it misses by no more than the tolerance or rounding. */
  private forgiveRounding(): boolean {
    const { tableau, lower, upper } = this;
    const { blocked } = this.dual;
    const { starts, indices, values } = tableau.matrix;
    const multipliers = this.farkasMultipliers();
    let terms = 0;
    for (let j = 0; j < tableau.variables; j++) {
      const value = this.valueOf(j);
      for (let k = starts[j]; k < starts[j + 1]; k++) {
        terms += abs(multipliers[tableau.columns + indices[k]] * values[k] * value);
      }
    }
    const violation = tableau.primalViolation(blocked);
    if (!(violation <= max(this.tolerance, ROUNDING * terms))) return false;
    const variable = tableau.basic[blocked];
    lower[variable] -= 2 * violation;
    upper[variable] += 2 * violation;
    tableau.lower[variable] = tableau.basicLower[blocked] = lower[variable];
    tableau.upper[variable] = tableau.basicUpper[blocked] = upper[variable];
    return true;
  }

  private valueOf(variable: number): number {
    const position = this.tableau.positions[variable];
    return position < 0 ? this.tableau.values[variable] : this.tableau.basicValues[position];
  }

  private farkasMultipliers(): Float64Array {
    const { variables, columns, inverseRow, basicValues, basicUpper } = this.tableau;
    const { starts, indices, values } = this.tableau.matrix;
    const sign = basicValues[this.dual.blocked] > basicUpper[this.dual.blocked] ? 1 : -1;
    const ray = floats(variables);
    for (let k = 0; k < inverseRow.count; k++) ray[columns + inverseRow.indices[k]] = sign * inverseRow.values[k];
    for (let j = 0; j < columns; j++) {
      for (let k = starts[j]; k < starts[j + 1]; k++) ray[j] -= values[k] * ray[columns + indices[k]];
    }
    return ray;
  }

  private improvingRay(): Float64Array {
    const { variables, basic, pivotColumn, reducedCosts } = this.tableau;
    const { unblocked } = this.primal;
    const ray = floats(variables);
    ray[unblocked] = reducedCosts[unblocked] < 0 ? 1 : -1;
    for (let k = 0; k < pivotColumn.count; k++) {
      ray[basic[pivotColumn.indices[k]]] = -ray[unblocked] * pivotColumn.values[k];
    }
    return ray;
  }

  private solution(status: Status): Solution {
    const { tableau } = this;
    const { variables, positions, moves, reducedCosts } = tableau;
    let ray: Float64Array | undefined;
    if (status === "infeasible") ray = this.farkasMultipliers();
    else if (status === "unbounded") ray = this.improvingRay();
    else if (status !== "optimal") tableau.computePrimal();
    const primal = floats(variables);
    const dual = floats(variables);
    const basis = integers(variables);
    for (let j = 0; j < variables; j++) {
      primal[j] = this.valueOf(j);
      dual[j] = reducedCosts[j];
      basis[j] = positions[j] >= 0 ? BASIC : moves[j] || (reducedCosts[j] < 0 ? AT_UPPER : AT_LOWER);
    }
    return { status, primal, dual, basis, ray };
  }
}

/** Setting up a workspace takes longer than solving a small program, so one of this size is kept between solves. */
const SMALL: Capacity = { rows: 512, columns: 2048, entries: 16384 };
let spare: Simplex | undefined;

/** Solves a scaled program to about `tolerance`, from the basis `start` if there is one. Checks nothing. */
export function runSimplex(
  program: Program,
  start: Int32Array | undefined,
  tolerance: number,
  budget: Budget,
): Solution {
  const { rows, columns } = program;
  const entries = program.starts[columns];
  if (rows > SMALL.rows || columns > SMALL.columns || entries > SMALL.entries) {
    return new Simplex({ rows, columns, entries }).solve(program, start, tolerance, budget);
  }
  // While it is in use it is not spare, since a progress callback may throw or start another solve.
  const simplex = spare ?? new Simplex(SMALL);
  spare = undefined;
  const solution = simplex.solve(program, start, tolerance, budget);
  spare = simplex;
  return solution;
}
