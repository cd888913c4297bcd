import * as v from "valibot";
import { callback, numberWhere, wholeNumber } from "./options.js";

/** Why a solver stopped without a certificate. It then returns its best point. */
export type StopReason = "timeLimit" | "iterationLimit" | "numericalTrouble";

/** The second argument of every solver. */
export interface SolverOptions<Progress> {
  /** How closely the certificate must hold. Each solver's page gives its meaning and default. */
  tolerance?: number;
  /** Stop with the status `"timeLimit"` after this many milliseconds. Default: no limit. */
  timeLimitMs?: number;
  /** Stop with the status `"iterationLimit"` after this many iterations. The default grows with the problem. */
  iterationLimit?: number;
  /** Called now and then during a long solve. An error that it throws ends the solve. */
  onProgress?: (progress: Progress) => void;
}

/** The schemas of `SolverOptions`, to spread into a solver's own `v.strictObject`. */
export function solverOptionEntries<Progress>(defaultTolerance: number) {
  return {
    tolerance: v.optional(
      numberWhere((value) => value > 0 && value < 1, "a number between 0 and 1"),
      defaultTolerance,
    ),
    timeLimitMs: v.optional(
      numberWhere((value) => value >= 0, "a number of milliseconds, at least 0"),
      Number.POSITIVE_INFINITY,
    ),
    iterationLimit: v.optional(wholeNumber(0)),
    onProgress: v.optional(callback<Progress>()),
  };
}
