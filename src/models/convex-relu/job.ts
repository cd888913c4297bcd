import type { Random } from "../../common/random.js";
import { mapProgress, type Task } from "../../common/task.js";
import type { GatedObjective } from "../../solvers/proximal/gated-program.js";
import type { FitProgress } from "../model.js";
import type { Dataset } from "./dataset.js";
import type { Network } from "./network.js";
import type { ConvexReluSettings } from "./options.js";

/** What every stage of one fit works from. */
export interface Job extends Pick<GatedObjective, "loss" | "beta" | "rho"> {
  dataset: Dataset;
  settings: ConvexReluSettings & { gates: number };
  random: Random;
  /** The score on the validation data, if there is any. */
  validate: ((network: Network) => Task<number>) | undefined;
}

/** A stage that fills the part of the whole fit between two fractions. */
export function between<Result>(from: number, to: number, stage: Task<Result, FitProgress>): Task<Result, FitProgress> {
  return mapProgress(stage, (progress) => ({
    ...progress,
    fraction: Math.min(to, from + (to - from) * progress.fraction),
  }));
}
