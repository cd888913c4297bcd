import type { LpProgress } from "../solvers/lp/problem/types.js";
import type { StopReason } from "./limits.js";

const INFINITY = Number.POSITIVE_INFINITY;
/** Reading the clock costs as much as a small pivot, so it is read once in this many. */
const CLOCK_PERIOD = 8;
const REPORT_PERIOD_MS = 100;

/** Counts the pivots of one solve against its limits, and reports its progress. */
export class Budget {
  iterations = 0;
  stopReason: StopReason | undefined;
  private readonly start: number;
  private nextReportMs = REPORT_PERIOD_MS;
  private readonly isTimed: boolean;

  constructor(
    private readonly iterationLimit = INFINITY,
    private readonly timeLimitMs = INFINITY,
    private readonly onProgress?: (progress: LpProgress) => void,
  ) {
    this.isTimed = timeLimitMs < INFINITY || onProgress !== undefined;
    this.start = this.isTimed ? performance.now() : 0;
  }

  countPivot(): void {
    this.iterations++;
  }

  /** Whether no more pivots may be made. */
  isSpent(): boolean {
    if (this.iterations >= this.iterationLimit) this.stopReason = "iterationLimit";
    else if (this.isTimed && this.iterations % CLOCK_PERIOD === 0) this.readClock();
    return this.stopReason !== undefined;
  }

  private readClock(): void {
    const elapsedMs = performance.now() - this.start;
    if (elapsedMs >= this.timeLimitMs) this.stopReason = "timeLimit";
    if (elapsedMs < this.nextReportMs) return;
    this.nextReportMs = elapsedMs + REPORT_PERIOD_MS;
    this.onProgress?.({ iterations: this.iterations, elapsedMs });
  }
}
