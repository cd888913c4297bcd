/** The options that the four models with a deep network share. */
import * as v from "valibot";
import { nonNegativeNumber, numberWhere, wholeNumber } from "../../common/options.js";
import { type TrainingOptions, trainingOptionEntries } from "./loop.js";

/**
 * The options of `IcnnClassifier`, `IcnnRegressor`, `IcnnMultiLabel` and `MlpClassifier`. Unless `epochs` or `lambda` is
 * given, the model chooses the length of its training and its penalties on rows that it holds out.
 */
export interface NetworkOptions extends TrainingOptions {
  /** The number of units in each hidden layer. */
  hidden?: readonly number[];
  /** The weight decay λ: the loss is the mean over the rows, plus λ/2 times the sum of the squared weights. */
  lambda?: number;
}

/** `Options`, once the named ones and those of every network have got their defaults. */
export type Settled<Options extends NetworkOptions, Name extends keyof Options = never> = Options &
  Required<Pick<Options, "hidden" | "seed" | Name>>;

const MAX_DEPTH = 100;
const MAX_UNITS = 100_000;

/** The schemas of `NetworkOptions`, to spread into a model's own. */
export function networkOptionEntries(hidden: number[]) {
  const widths = v.pipe(
    v.array(wholeNumber(1, MAX_UNITS), "an array with the number of units in each hidden layer"),
    v.check(({ length }) => length >= 1 && length <= MAX_DEPTH, `from 1 to ${MAX_DEPTH} layers`),
  );
  return {
    ...trainingOptionEntries(),
    hidden: v.optional(widths, () => [...hidden]),
    lambda: v.optional(nonNegativeNumber()),
  };
}

export function dropoutOption() {
  return v.optional(numberWhere((share) => share >= 0 && share < 1, "a number from 0 to below 1"));
}
