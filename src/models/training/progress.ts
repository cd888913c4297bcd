import { mapProgress, type Task } from "../../common/task.js";
import type { FitProgress } from "../model.js";

/** A stage that fills the part of the whole fit between two fractions. */
export function between<Result>(from: number, to: number, stage: Task<Result, FitProgress>): Task<Result, FitProgress> {
  return mapProgress(stage, (progress) => ({
    ...progress,
    fraction: progress.fraction === 1 ? to : Math.min(to, from + (to - from) * progress.fraction),
  }));
}
