import { LogisticLoss } from "./logistic.js";
import type { Loss } from "./loss.js";
import { SquaredLoss } from "./squared.js";

export type LossName = "squared" | "logistic";

/** @deprecated Use `LOSSES[name].create`. */
export function createLoss(name: LossName, targets: Float64Array, shares: Float64Array, spread = 0): Loss {
  return name === "squared" ? new SquaredLoss(targets, shares, spread / 2) : new LogisticLoss(targets, shares);
}
