/** Stands in for src/common/budget.ts in WebAssembly, by calling it. */
declare function isSpent(): bool;
declare function countIteration(): void;

export class Budget {
  isSpent(): bool {
    return isSpent();
  }

  countIteration(): void {
    countIteration();
  }
}
