import { Candidates } from "./candidates.js";
import { AT_LOWER, AT_UPPER, FREE, INFEASIBLE, OPTIMAL, STOPPED } from "./codes.js";
import { DualRatioTest } from "./dual-ratio-test.js";
import { floats, type int } from "./memory.js";
import type { PivotCount } from "./pivot-count.js";
import { PackedVector } from "./sparse.js";
import type { Tableau } from "./tableau.js";

const { abs, max } = Math;
const INFINITY = Number.POSITIVE_INFINITY;
/** The smallest pivot that is taken while there is any other choice, and the smallest that is not taken for zero. */
const SAFE_PIVOT = 1e-7;
const SMALLEST_PIVOT = 1e-11;
/** A floor for the edge weights, which rounding could otherwise drive below zero. */
const SMALLEST_WEIGHT = 1e-4;
/** The relative size of the cost perturbation that breaks ties in the ratio test. */
const PERTURBATION = 5e-7;

/** The dual simplex method with steepest-edge pricing (Forrest and Goldfarb, 1992). It may perturb the costs. */
export class DualSimplex {
  /** After INFEASIBLE: the position whose variable cannot reach its bound. `inverseRow` holds its row. */
  blocked: int = 0;
  /** A position's weight is the squared norm of its row of B⁻¹. */
  private readonly candidates: Candidates;
  private readonly ratioTest: DualRatioTest;
  /** B⁻¹ times the pivot's row of B⁻¹, packed and by position. */
  private readonly products: PackedVector;
  private readonly productAt: Float64Array;
  private readonly flipColumn: PackedVector;
  private degenerateSteps: int = 0;
  private patience: int = 0;

  constructor(
    private readonly tableau: Tableau,
    private readonly pivotCount: PivotCount,
    readonly primalTolerance: number,
    private readonly dualTolerance: number,
  ) {
    const { rows, columns } = tableau;
    this.candidates = new Candidates(tableau, true, rows, primalTolerance);
    this.ratioTest = new DualRatioTest(tableau, rows + columns);
    this.products = new PackedVector(rows);
    this.productAt = floats(rows);
    this.flipColumn = new PackedVector(rows);
  }

  /** Starts on a new basis. The weights are exact for the logicals, and a first guess for any other. */
  reset(): void {
    this.candidates.resetWeights();
    this.products.density = this.flipColumn.density = 0;
    this.degenerateSteps = 0;
    this.patience = 3;
  }

  /** Pivots until the basis is primal feasible. The reduced costs must be up to date; the basic values need not. */
  run(): int {
    const { tableau, pivotCount, candidates, ratioTest } = this;
    const { factor } = tableau;
    // Rows with no safe pivot are set aside, and taken up with a lower standard only when nothing else is left.
    let smallestPivot = SAFE_PIVOT;
    let setAside = 0;
    this.restart();
    while (true) {
      const position = this.chooseLeaving();
      if (position < 0) {
        if (setAside === 0) return OPTIMAL;
        smallestPivot = SMALLEST_PIVOT;
        setAside = 0;
        this.rebuild();
        continue;
      }
      if (pivotCount.isSpent()) return STOPPED;

      this.blocked = position;
      const sign = tableau.basicValues[position] > tableau.basicUpper[position] ? 1 : -1;
      const slope = tableau.primalViolation(position) - this.primalTolerance / 2;
      tableau.computePivotRow();
      const entering = ratioTest.choose(sign, slope, smallestPivot, this.dualTolerance);
      if (entering < 0 && ratioTest.choose(sign, slope, SMALLEST_PIVOT, this.dualTolerance) < 0) {
        if (factor.updates === 0) return INFEASIBLE;
        this.rebuild();
      } else if (entering >= 0 && this.pivot(entering, position, sign)) {
        pivotCount.add();
        smallestPivot = SAFE_PIVOT;
        if (this.degenerateSteps > this.patience) this.perturbCosts();
        if (tableau.isWorn()) this.rebuild();
      } else if (entering >= 0 && factor.updates > 0) {
        this.rebuild();
      } else if (smallestPivot === SMALLEST_PIVOT) {
        // The only pivots are noise.
        return INFEASIBLE;
      } else {
        candidates.bar(position);
        setAside++;
      }
    }
  }

  private rebuild(): void {
    this.tableau.refactor();
    this.tableau.computeDual();
    this.restart();
  }

  /** Makes the basis dual feasible, by flipping a variable where it can and shifting its cost where it cannot. */
  private restart(): void {
    const { tableau, candidates, dualTolerance } = this;
    const { moves, lower, upper, cost, reducedCosts } = tableau;
    for (let j = 0; j < tableau.variables; j++) {
      if (tableau.dualViolation(j) <= dualTolerance) continue;
      if (upper[j] - lower[j] < INFINITY) {
        tableau.rest(j, -moves[j]);
      } else {
        const shifted = moves[j] === FREE ? 0 : moves[j] * (1 + tableau.random()) * dualTolerance;
        cost[j] += shifted - reducedCosts[j];
        reducedCosts[j] = shifted;
      }
    }
    tableau.computePrimal();
    candidates.restart();
  }

  /** Moves each non-basic cost a little further into its feasible side. */
  private perturbCosts(): void {
    const { tableau } = this;
    const { moves, cost, reducedCosts } = tableau;
    const size = (PERTURBATION / 1e-7) * this.dualTolerance;
    for (let j = 0; j < tableau.variables; j++) {
      if (moves[j] === 0 || moves[j] === FREE) continue;
      const shift = moves[j] * size * (1 + abs(cost[j])) * (1 + tableau.random());
      cost[j] += shift;
      reducedCosts[j] += shift;
    }
    this.degenerateSteps = 0;
    this.patience = 100 + tableau.rows;
  }

  /** The position with the steepest edge, or −1. Leaves its row of B⁻¹ in `inverseRow`. */
  private chooseLeaving(): int {
    const { weights } = this.candidates;
    const { factor, inverseRow } = this.tableau;
    while (true) {
      const position = this.candidates.best();
      if (position < 0) return position;
      factor.solveRow(position, inverseRow);
      const estimate = weights[position];
      weights[position] = inverseRow.squaredNorm();
      // A row that owes its place to a weight that was far too low must compete again.
      if (!(4 * estimate < weights[position])) return position;
    }
  }

  /** Makes the pivot, unless its two computations disagree. */
  private pivot(entering: int, position: int, sign: int): boolean {
    const { tableau } = this;
    const { factor, pivotColumn, reducedCosts } = tableau;
    factor.solveEntering(tableau.matrix, entering, pivotColumn);
    const pivot = pivotColumn.at(position);
    if (!tableau.isAccurate(this.ratioTest.pivot, pivot)) return false;

    if (abs(reducedCosts[entering]) < 0.01 * this.dualTolerance) this.degenerateSteps++;
    if (sign * pivot * reducedCosts[entering] < 0) {
      // Harris's tolerance has let this reduced cost go the wrong way; a step backwards would spoil others.
      tableau.cost[entering] -= reducedCosts[entering];
      reducedCosts[entering] = 0;
    }
    this.updateWeights(position, pivot);
    if (this.ratioTest.flipCount > 0) this.flipBounds();
    const bound = sign > 0 ? tableau.basicUpper[position] : tableau.basicLower[position];
    const step = (tableau.basicValues[position] - bound) / pivot;
    this.stepPrimal(pivotColumn, step);
    tableau.exchange(entering, position, sign > 0 ? AT_UPPER : AT_LOWER, pivot, step);
    return true;
  }

  private flipBounds(): void {
    const { tableau, flipColumn } = this;
    const { factor, values, moves } = tableau;
    const { flips, flipCount } = this.ratioTest;
    for (let k = 0; k < flipCount; k++) {
      const j = flips[k];
      const before = values[j];
      tableau.rest(j, -moves[j]);
      factor.addColumn(tableau.matrix, j, values[j] - before);
    }
    factor.solve(flipColumn);
    this.stepPrimal(flipColumn, 1);
  }

  /** Takes `step` times `column` from the basic values. */
  private stepPrimal({ indices, values, count }: PackedVector, step: number): void {
    const { candidates, primalTolerance } = this;
    const { weights, cutoff } = candidates;
    const floor = primalTolerance * primalTolerance;
    const { basicValues, basicLower, basicUpper } = this.tableau;
    for (let k = 0; k < count; k++) {
      const p = indices[k];
      const value = basicValues[p] - step * values[k];
      basicValues[p] = value;
      const below = basicLower[p] - value;
      const above = value - basicUpper[p];
      const least = floor + cutoff * weights[p];
      if (below * abs(below) > least || above * abs(above) > least) candidates.offer(p);
    }
  }

  /** wᵢ ← wᵢ − 2·(αᵢ/α)·τᵢ + (αᵢ/α)²·w, with α the pivot column, w the pivot's weight and τ the `products`. */
  private updateWeights(position: int, pivot: number): void {
    const { products, productAt } = this;
    const { weights } = this.candidates;
    const { factor, inverseRow, pivotColumn } = this.tableau;
    const { indices, values, count } = pivotColumn;
    factor.addVector(inverseRow);
    factor.solve(products);
    for (let k = 0; k < count; k++) productAt[indices[k]] = 0;
    for (let k = 0; k < products.count; k++) productAt[products.indices[k]] = products.values[k];
    const pivotWeight = weights[position] / (pivot * pivot);
    const twice = 2 / pivot;
    for (let k = 0; k < count; k++) {
      const p = indices[k];
      const weight = weights[p] + values[k] * (values[k] * pivotWeight - twice * productAt[p]);
      weights[p] = weight;
      if (!(weight > SMALLEST_WEIGHT)) weights[p] = SMALLEST_WEIGHT;
    }
    weights[position] = max(pivotWeight, SMALLEST_WEIGHT);
  }
}
