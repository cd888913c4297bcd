import type { Task } from "../../../common/task.js";
import type { ProximalProgress } from "../types.js";
import { lowerBoundAt, type Scales } from "./certificate.js";
import { objectiveAt, type Program } from "./program.js";
import type { ProximalStep } from "./proximal-step.js";

const { max, min } = Math;

/** Progress, with the best weights. Later steps overwrite them. */
export interface Standing extends ProximalProgress {
  weights: Float64Array;
}

/** The best point and the best bound so far. They start as zero weights and the bound 0. */
export class Record {
  readonly weights: Float64Array;
  objective: number;
  lowerBound = 0;
  iterations = 0;

  constructor(
    private readonly program: Program,
    readonly lossAtZero: number,
  ) {
    const { offsets } = program.design;
    this.weights = new Float64Array(offsets[offsets.length - 1]);
    this.objective = lossAtZero;
  }

  /** Takes in the step's current weights and dual point, and returns the relative gap between these two alone. */
  *consider({ current, fitted }: ProximalStep, scales: Scales): Task<number> {
    const objective = yield* objectiveAt(this.program, current.weights, fitted);
    if (objective < this.objective) {
      this.objective = objective;
      this.weights.set(current.weights);
    }
    const bound = yield* lowerBoundAt(this.program, scales, current);
    if (bound > this.lowerBound) this.lowerBound = bound;
    return 1 - bound / objective;
  }

  /** `floor` is the gap that counts as zero, as a share of the loss at zero weights. */
  isWithin(tolerance: number, floor: number): boolean {
    return this.objective - this.lowerBound <= max(tolerance * this.lowerBound, floor * this.lossAtZero);
  }

  progress(): Standing {
    const { weights, objective, iterations } = this;
    const lowerBound = min(this.lowerBound, objective);
    return { weights, objective, lowerBound, gap: objective > 0 ? 1 - lowerBound / objective : 0, iterations };
  }
}
