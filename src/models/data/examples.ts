/** Reads what every model of a table is fitted to: rows, their targets and their weights. */
import * as v from "valibot";
import { checkNotEmpty, outOfRange } from "../../common/errors.js";
import type { Task } from "../../common/task.js";
import { readLargeTable, readVector, type Vector } from "../../tensor/arguments.js";
import { asColumn, type RowSource, range, viewRows } from "./rows.js";
import { columnStatistics } from "./statistics.js";
import { findStrays } from "./strays.js";

/** What the `fit` of a model of a table takes beyond every model's options. */
export interface SampleWeights {
  /** How much each row counts: at least 0, and only their ratios matter. A row of weight 0 is left out. Default: alike. */
  sampleWeights?: Vector;
}

/** The schemas of `SampleWeights`, for a model's `fitOptions`. */
export function sampleWeightEntries(): v.ObjectEntries {
  return { sampleWeights: v.optional(v.unknown()) };
}

/** One target a row: a number, a label, or a row of a table. */
export type Targets = Float64Array | Int32Array | unknown[] | RowSource;

export interface Examples<Target extends Targets> {
  table: RowSource;
  targets: Target;
  /** Above 0, with a mean of 1. Left out if they are all alike. */
  sampleWeights?: Float64Array;
  /** Each row's number in the caller's data, if some were left out. */
  origins?: Int32Array;
}

/** How a model reads its targets. */
export interface TargetReader<Target extends Targets> {
  /** The name of the argument. */
  name: string;
  read(value: unknown, name: string, rows: number): Task<Target> | Target;
}

/** Weights of at least 0, not all 0, with a mean of 1; undefined if they are all alike. */
export function normalized(weights: Float64Array): Float64Array | undefined {
  if (weights.every((weight) => weight === weights[0])) return undefined;
  const largest = weights.reduce((most, weight) => Math.max(most, weight));
  const mean = weights.reduce((total, weight) => total + weight / largest, 0) / weights.length;
  return weights.map((weight) => weight / largest / mean);
}

function checkedWeights(value: unknown, rows: number): Float64Array {
  const weights = readVector(value, "sampleWeights", rows);
  const bad = weights.findIndex((weight) => weight < 0);
  if (bad >= 0) throw outOfRange(`sampleWeights[${bad}]`, weights[bad], "at least 0");
  if (!weights.some((weight) => weight > 0)) throw new RangeError("sampleWeights are all 0; expected one above 0");
  return weights;
}

/** The option `sampleWeights`, with a mean of 1 and with its zeros; undefined if it is left out or all are alike. */
export function readSampleWeights(value: unknown, rows: number): Float64Array | undefined {
  return value === undefined ? undefined : normalized(checkedWeights(value, rows));
}

function takeTargets(targets: Targets, rows: Int32Array): Targets {
  if ("copyRow" in targets) return viewRows(targets, rows);
  if (Array.isArray(targets)) return Array.from(rows, (row) => targets[row]);
  return targets.slice(0, rows.length).map((_, i) => targets[rows[i]]);
}

/** Some of the examples, each at most once. The table is not copied. */
export function subset<Target extends Targets>(examples: Examples<Target>, rows: Int32Array): Examples<Target> {
  const { table, targets, sampleWeights, origins } = examples;
  return {
    table: viewRows(table, rows),
    targets: takeTargets(targets, rows) as Target,
    sampleWeights: sampleWeights && normalized(Float64Array.from(rows, (row) => sampleWeights[row])),
    origins: origins ? rows.map((row) => origins[row]) : rows,
  };
}

function* readPair<Target extends Targets>(
  [X, y]: readonly unknown[],
  names: string[],
  reader: TargetReader<Target>,
  columns: number | undefined,
): Task<Examples<Target>> {
  const table = yield* readLargeTable(X, names[0], { columns });
  checkNotEmpty(names[0], table.rows, table.columns);
  const read = reader.read(y, names[1], table.rows);
  return { table, targets: "next" in read ? yield* read : read };
}

/** The training and validation data of a fit. `columns` is the number that `X` must have, under a warm start. */
export function* readExamples<Target extends Targets>(
  request: { data: readonly unknown[]; validation: readonly unknown[] | undefined; extra: SampleWeights },
  reader: TargetReader<Target>,
  columns?: number,
): Task<{ training: Examples<Target>; validation: Examples<Target> | undefined; givenRows: number }> {
  const all = yield* readPair(request.data, ["X", reader.name], reader, columns);
  const names = ["validation[0]", "validation[1]"];
  const validation = request.validation && (yield* readPair(request.validation, names, reader, all.table.columns));
  const givenRows = all.table.rows;
  if (request.extra.sampleWeights === undefined) return { training: all, validation, givenRows };
  const sampleWeights = checkedWeights(request.extra.sampleWeights, givenRows);
  const training = subset(
    { ...all, sampleWeights },
    range(0, givenRows).filter((row) => sampleWeights[row] > 0),
  );
  return { training, validation, givenRows };
}

/** The examples of a regression without those whose target is a stray, and the caller's numbers of those rows. */
export function* withoutStrayTargets(
  examples: Examples<Float64Array>,
): Task<{ examples: Examples<Float64Array>; strayRows: number[] }> {
  const { targets, origins } = examples;
  const column = asColumn(targets);
  const strays = yield* findStrays(column, yield* columnStatistics(column));
  if (strays.length === 0) return { examples, strayRows: [] };
  const isStray = (row: number): boolean => strays.some(({ value }) => value === targets[row]);
  const all = range(0, targets.length);
  const strayRows = Array.from(all.filter(isStray), (row) => origins?.[row] ?? row);
  return {
    examples: subset(
      examples,
      all.filter((row) => !isStray(row)),
    ),
    strayRows,
  };
}
