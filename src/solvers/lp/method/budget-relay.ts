import { Budget } from "../../../common/budget.js";

/** Passes the core's questions on to the budget of the present call, and counts all pivots. */
export class BudgetRelay extends Budget {
  target = new Budget();

  override countIteration(): void {
    this.iterations++;
    this.target.countIteration();
  }

  override isOutOfTime(): boolean {
    return this.target.isOutOfTime();
  }

  override isSpent(): boolean {
    return this.target.isSpent();
  }
}
