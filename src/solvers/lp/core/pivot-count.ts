import type { Budget } from "../../../common/budget.js";
import type { int } from "./memory.js";

/** Counts the pivots of one run, against the caller's budget and against going round in a circle. */
export class PivotCount {
  /** Far more than any program needs, unless rounding has led the method astray. */
  private left: int;

  constructor(
    private readonly budget: Budget,
    variables: int,
  ) {
    this.left = 1000 + 50 * variables;
  }

  add(): void {
    this.left--;
    this.budget.countIteration();
  }

  isCircling(): boolean {
    return this.left <= 0;
  }

  isSpent(): boolean {
    return this.isCircling() || this.budget.isSpent();
  }
}
