import type { Budget } from "../../../common/budget.js";
import type { int } from "./memory.js";

/** Far more than any program needs, unless rounding has led the method astray. */
export function mostPivots(variables: int): int {
  return 1000 + 50 * variables;
}

/** Counts the pivots of one run, against the caller's budget and against going round in a circle. */
export class PivotCount {
  private left: int;

  constructor(
    private readonly budget: Budget,
    variables: int,
  ) {
    this.left = mostPivots(variables);
  }

  /** Starts a run of at most `limit` pivots. */
  restart(limit: int): void {
    this.left = limit;
  }

  add(): void {
    this.left--;
    this.budget.countIteration();
  }

  isAtLimit(): boolean {
    return this.left <= 0;
  }

  isSpent(): boolean {
    return this.isAtLimit() || this.budget.isSpent();
  }
}
