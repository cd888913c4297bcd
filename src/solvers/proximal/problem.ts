/** Reads what `solveGroupLasso` and `solveConvexRelu` have in common. */
import * as v from "valibot";
import { checkNotEmpty, outOfRange } from "../../common/errors.js";
import { solverOptionEntries } from "../../common/limits.js";
import { nonNegativeNumber, readOptions } from "../../common/options.js";
import { runTask, type Task } from "../../common/task.js";
import { readMatrix, readVector } from "../../tensor/arguments.js";
import { largestMagnitude, scale } from "../linalg/vectors.js";
import { LOSSES, type LossName, lossOption, readTargets } from "./loss-table.js";
import type { ProximalSolution, Standing } from "./prepared.js";
import { SampleMerger, type Samples } from "./samples.js";
import type { ProximalProgress } from "./types.js";

export const DEFAULT_TOLERANCE = 1e-6;

export function regressionEntries() {
  return {
    X: v.unknown(),
    y: v.unknown(),
    loss: lossOption("squared"),
    beta: nonNegativeNumber(),
    sampleWeights: v.optional(v.unknown()),
  };
}

/** `warmStart` is read loosely, since an earlier result has other fields too. */
export function readSolverOptions(options: unknown) {
  const warmStart = v.optional(v.looseObject({}, "an earlier result"));
  return readOptions(
    v.strictObject({ ...solverOptionEntries<ProximalProgress>(DEFAULT_TOLERANCE), warmStart }),
    options,
  );
}

/** Numbers that are at least 0, or all 1 if there is no `value`. */
export function readFactors(value: unknown, name: string, length: number): Float64Array {
  if (value === undefined) return new Float64Array(length).fill(1);
  const factors = readVector(value, name, length);
  const bad = factors.findIndex((factor) => factor < 0);
  if (bad >= 0) throw outOfRange(`${name}[${bad}]`, factors[bad], "at least 0");
  return factors;
}

/** Sample weights, scaled so that their sum cannot overflow. */
export function readSampleWeights(value: unknown, rows: number): Float64Array {
  const weights = readFactors(value, "sampleWeights", rows);
  if (largestMagnitude(weights) === 0) throw new RangeError("sampleWeights are all 0; expected one above 0");
  normalize(weights);
  return weights;
}

/** Divides `values` by a power of two near the largest of them, which changes no digit, and returns that power. */
export function normalize(values: Float64Array): number {
  const largest = largestMagnitude(values);
  const unit = largest === 0 ? 1 : 2 ** Math.max(Math.floor(Math.log2(largest)), -1000);
  scale(values, 1 / unit);
  return unit;
}

/** Beyond these sizes, the squared loss in the caller's units overflows or has no digits left. */
const TARGET_RANGE = 1e150;

/** `y`, as targets whose squares float64 can hold. */
export function readSizedTargets(y: unknown, rows: number, loss: LossName): Float64Array {
  const targets = readTargets(y, "y", rows, loss);
  const bad = targets.findIndex((target) => Math.abs(target) > TARGET_RANGE);
  if (bad >= 0) throw outOfRange(`y[${bad}]`, targets[bad], `a size of at most ${TARGET_RANGE}`);
  return targets;
}

/** The caller's data with equal rows merged, in units in which no square overflows. */
export interface ScaledSamples extends Samples {
  inputUnit: number;
  targetUnit: number;
}

export function readSamples(problem: {
  X: unknown;
  y: unknown;
  loss: LossName;
  sampleWeights?: unknown;
}): ScaledSamples {
  const X = readMatrix(problem.X, "X");
  const [rows, columns] = X.shape;
  checkNotEmpty("X", rows, columns);
  const targets = readSizedTargets(problem.y, rows, problem.loss);
  const weights = readSampleWeights(problem.sampleWeights, rows);
  const inputUnit = normalize(X.data);
  const targetUnit = LOSSES[problem.loss].hasUnits ? normalize(targets) : 1;
  const merger = new SampleMerger(rows, columns);
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < columns; j++) merger.row[j] = X.data[i * columns + j];
    merger.add(targets[i], weights[i]);
  }
  return { ...merger.samples(), inputUnit, targetUnit };
}

/** Runs a solve on scaled samples, and tells its progress and its certificate in the caller's units. */
export function solveInUnits(
  task: Task<ProximalSolution, Standing>,
  { targetUnit }: ScaledSamples,
  onProgress?: (progress: ProximalProgress) => void,
): ProximalSolution {
  const inUnits = <Values extends ProximalProgress>(values: Values): Values => ({
    ...values,
    objective: values.objective * targetUnit * targetUnit,
    lowerBound: values.lowerBound * targetUnit * targetUnit,
  });
  return inUnits(runTask(task, onProgress && (({ weights: _, ...progress }) => onProgress(inUnits(progress)))));
}
