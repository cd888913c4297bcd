import { floats, type int, integers } from "../memory.js";

/** The violation of an item that is still listed but no longer violated. */
const STALE = -1;

/** Pricing: the items that violate a condition, kept in a list so that choosing one need not look at the others. */
export class Candidates {
  private count: int = 0;
  private readonly items: Int32Array;
  /** Squared violations; 0 exactly for the items that are not listed. */
  private readonly violations: Float64Array;

  constructor(capacity: int) {
    this.items = integers(capacity);
    this.violations = floats(capacity);
  }

  clear(): void {
    for (let k = 0; k < this.count; k++) this.violations[this.items[k]] = 0;
    this.count = 0;
  }

  /** Records a violation, which counts if it is above `tolerance`. @inline */
  set(item: int, violation: number, tolerance: number): void {
    const { violations } = this;
    if (violation > tolerance) {
      if (violations[item] === 0) this.items[this.count++] = item;
      violations[item] = violation * violation;
    } else if (violations[item] > 0) {
      violations[item] = STALE;
    }
  }

  remove(item: int): void {
    this.set(item, 0, 0);
  }

  /** The item with the greatest violation² / weight, or −1 if there is none. */
  best(weights: Float64Array): int {
    const { items, violations } = this;
    let count = this.count;
    let best = -1;
    let bestMerit: number = 0;
    for (let k = count - 1; k >= 0; k--) {
      const item = items[k];
      const violation = violations[item];
      if (violation < 0) {
        violations[item] = 0;
        items[k] = items[--count];
      } else if (violation > bestMerit * weights[item]) {
        bestMerit = violation / weights[item];
        best = item;
      }
    }
    this.count = count;
    return best;
  }
}
