import * as v from "valibot";
import { wholeNumber } from "../../common/options.js";
import type { Certificate } from "../../solvers/proximal/types.js";
import type { Stray } from "../data/strays.js";
import { dependent, storedVector } from "../state-schemas.js";
import type { LinearFit } from "./inputs.js";

/** How a fit of `GroupLasso` ended, and what it chose. The certificate is that of the standardised problem. */
export interface GroupLassoReport extends Certificate {
  /** The penalty, as given or chosen. It acts on the weights of the standardised columns. */
  beta: number;
  /** That penalty's held-out score, as in `path`. Left out if `beta` was given. */
  score?: number;
  /** Values of `X` that lay far outside their columns, and are read as others. */
  strays: Stray[];
  /** The rows that were left out, since their targets lay far from all the others. */
  strayRows: number[];
}

/** A fit in the caller's units. */
export interface PathPoint extends LinearFit {
  beta: number;
  score?: number;
}

export interface State {
  coefficients: Float64Array;
  intercept: number;
  path: PathPoint[];
  report: GroupLassoReport;
}

export function storedState(): v.GenericSchema {
  return dependent(v.object({ coefficients: storedVector() }), ({ coefficients }) => {
    const number = v.pipe(v.number(), v.finite());
    const score = v.optional(number);
    const isColumn = (j: number) => coefficients[j] !== undefined;
    const point = v.pipe(
      v.strictObject({ beta: number, score, intercept: number, columns: storedVector(), values: storedVector() }),
      v.check(
        ({ columns, values }) => columns.length === values.length && columns.every(isColumn),
        "a column for each value",
      ),
    );
    const report = v.strictObject({
      status: v.picklist(["optimal", "timeLimit", "iterationLimit", "numericalTrouble"]),
      ...v.entriesFromList(["objective", "lowerBound", "gap", "iterations", "beta"], number),
      score,
      strays: v.array(
        v.strictObject({ column: wholeNumber(0, coefficients.length - 1), value: number, replacement: number }),
      ),
      strayRows: v.array(wholeNumber(0)),
    });
    return v.strictObject({ coefficients: storedVector(), intercept: number, path: v.array(point), report });
  });
}
