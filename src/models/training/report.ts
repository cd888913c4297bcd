/** What a fit of a deep network says about itself. */
import * as v from "valibot";
import { nonNegativeNumber, numberWhere, positiveNumber, wholeNumber } from "../../common/options.js";
import type { Stray } from "../data/strays.js";

/** The settings that a fit ended with, whether they were given or chosen. */
export interface NetworkReport {
  /** The number of rows that were held out in turn to choose the settings. It is 0 if `epochs` or `lambda` was given. */
  heldOutRows: number;
  /** The loss on those rows in the best trial. Each model's page names its loss. */
  heldOutLoss?: number;
  /** The passes over the data in the final run, which sees all the rows. Files of format version 1 do not say. */
  epochs?: number;
  /** The strength of the chosen penalty on the squares of the weights, which spares the biases. */
  ridge: number;
  /** The strength of the chosen penalty on the sizes of the weights that read the columns. */
  lasso: number;
  /** The share of a linear model in the predictions. Near 1, the rows were too few or too noisy for more. */
  linearShare: number;
  /** What `MlpClassifier` divides its network's logits by. */
  temperature: number;
  /** The values in `X`, such as −999, that lay far outside their columns and are read as others. */
  strays: Stray[];
  /** The rows that a regressor left out because their targets lay far outside the rest. */
  strayRows: number[];
}

/** The strays are stored with the scaling. */
export type StoredReport = Omit<NetworkReport, "strays">;

/** The report of a fit that chose nothing. */
export function plainReport(): StoredReport {
  return { heldOutRows: 0, ridge: 0, lasso: 0, linearShare: 0, temperature: 1, strayRows: [] };
}

export function storedReport(): v.GenericSchema<StoredReport> {
  return v.strictObject({
    heldOutRows: wholeNumber(0),
    heldOutLoss: v.optional(nonNegativeNumber()),
    epochs: v.optional(positiveNumber()),
    ridge: nonNegativeNumber(),
    lasso: nonNegativeNumber(),
    linearShare: numberWhere((share) => share >= 0 && share <= 1, "a number from 0 to 1"),
    temperature: positiveNumber(),
    strayRows: v.array(wholeNumber(0)),
  });
}
