import { floats, type int, integers } from "./memory.js";
import type { SimplexState } from "./simplex-state.js";

/** A state to come back to after a few pivots. Updates only add to the factors, so going back needs no decomposition. */
export class Checkpoint {
  objective: number = 0;
  private updates: int = 0;
  private updateWork: number = 0;
  private decompositions: int = 0;
  private readonly cost: Float64Array;
  private readonly moves: Int32Array;
  private readonly values: Float64Array;
  private readonly reducedCosts: Float64Array;
  private readonly basic: Int32Array;
  private readonly basicValues: Float64Array;
  private readonly weights: Float64Array;

  constructor(rows: int, variables: int) {
    this.cost = floats(variables);
    this.moves = integers(variables);
    this.values = floats(variables);
    this.reducedCosts = floats(variables);
    this.basic = integers(rows);
    this.basicValues = floats(rows);
    this.weights = floats(rows);
  }

  /** `weights` are the dual method's, by position. */
  save(state: SimplexState, weights: Float64Array): void {
    this.objective = state.objective();
    this.cost.set(state.cost);
    this.moves.set(state.moves);
    this.values.set(state.values);
    this.reducedCosts.set(state.reducedCosts);
    this.basic.set(state.basic);
    this.basicValues.set(state.basicValues);
    this.weights.set(weights);
    this.markFactors(state);
  }

  private markFactors({ factor }: SimplexState): void {
    this.updates = factor.updates;
    this.updateWork = factor.updateWork;
    this.decompositions = factor.decompositions;
  }

  /** The bounds must be as they were at `save`. */
  restore(state: SimplexState, weights: Float64Array): void {
    const { basic, moves } = this;
    const { factor, positions, basic: present } = state;
    for (let p = 0; p < state.rows; p++) {
      if (present[p] === basic[p]) continue;
      if (moves[present[p]] !== 0) state.setActive(present[p], true);
      if (state.moves[basic[p]] !== 0) state.setActive(basic[p], false);
      if (positions[present[p]] === p) positions[present[p]] = -1;
      positions[basic[p]] = p;
      present[p] = basic[p];
      state.basicLower[p] = state.lower[basic[p]];
      state.basicUpper[p] = state.upper[basic[p]];
    }
    state.cost.set(this.cost);
    state.moves.set(moves);
    state.values.set(this.values);
    state.reducedCosts.set(this.reducedCosts);
    state.basicValues.set(this.basicValues);
    weights.set(this.weights);
    if (factor.decompositions === this.decompositions) {
      factor.undoUpdates(this.updates);
      factor.updateWork = this.updateWork;
    } else {
      state.refactor();
      this.markFactors(state);
    }
  }
}
