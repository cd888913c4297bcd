/** Stands in for src/common/budget.ts in WebAssembly, by calling it. */
declare function isSpent(): bool;
declare function isOutOfTime(): bool;
declare function countIteration(): void;

export class Budget {
  isSpent(): bool {
    return isSpent();
  }

  isOutOfTime(): bool {
    return isOutOfTime();
  }

  countIteration(): void {
    countIteration();
  }
}
