/** The rows that a two-layer network is fitted to. They are written out a batch at a time, never all held at once. */

import { mul, softplus, square, sub } from "../../autodiff/elementwise.js";
import { sum } from "../../autodiff/reductions.js";
import type { Task } from "../../common/task.js";
import { rowsPerSlice } from "../../solvers/linalg/slices.js";
import type { LossName } from "../../solvers/proximal/losses/losses.js";
import { SampleMerger, type Samples } from "../../solvers/proximal/samples.js";
import { allocate, scoped } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";

const { min } = Math;

/** Inputs in the network's own units. */
export interface Rows {
  readonly count: number;
  /** The number of inputs, and one more for the bias. */
  readonly width: number;
  /** Writes one row's inputs into `out`, from index `start` on. */
  write(row: number, out: Float64Array, start: number): void;
}

export interface Dataset extends Rows {
  /** The number of observations. A row stands for several if equal ones were merged. */
  readonly observations: number;
  /** The mean target of a row's observations. */
  target(row: number): number;
  /** The number of a row's observations, if that is not always 1. */
  readonly multiplicities?: Float64Array;
}

export interface Batch {
  X: Tensor;
  targets: Tensor;
  /** The rows' weights in the loss. */
  shares: Tensor;
}

/** Some rows as a matrix whose last column is all ones, from `allocate`. */
export function inputsOf(source: Rows, rows: Int32Array): Tensor {
  const { width } = source;
  const X = allocate([rows.length, width]);
  for (let i = 0; i < rows.length; i++) {
    source.write(rows[i], X.data, i * width);
    X.data[(i + 1) * width - 1] = 1;
  }
  return X;
}

/** Some rows, each with `factor` times its weight, or times 1 if there are no `weights`. */
export function batchOf(dataset: Dataset, rows: Int32Array, factor: number, weights?: Float64Array): Batch {
  const targets = allocate([rows.length]);
  const shares = allocate([rows.length]);
  for (let i = 0; i < rows.length; i++) {
    targets.data[i] = dataset.target(rows[i]);
    shares.data[i] = weights ? factor * weights[rows[i]] : factor;
  }
  return { X: inputsOf(dataset, rows), targets, shares };
}

/** The weighted loss of `outputs` on a batch, in ops. */
export function batchLoss(loss: LossName, outputs: Tensor, { targets, shares }: Batch): Tensor {
  if (loss === "squared") return mul(0.5, sum(mul(shares, square(sub(outputs, targets)))));
  return sum(mul(shares, sub(softplus(outputs), mul(targets, outputs))));
}

/** Visits the rows in order, in runs that a network of `units` takes through the cache. Each visit has a scope. */
export function* forEachRun({ count, width }: Rows, units: number, visit: (rows: Int32Array) => void): Task<void> {
  const indices = new Int32Array(min(count, Math.ceil(2 ** 15 / (units + width)) + 15));
  for (let first = 0; first < count; first += indices.length) {
    const rows = indices.subarray(0, min(indices.length, count - first));
    for (let i = 0; i < rows.length; i++) rows[i] = first + i;
    scoped(() => visit(rows));
    yield;
  }
}

/** The sum of `term` over batches whose shares come to 1 in all. */
export function* average(dataset: Dataset, units: number, term: (batch: Batch) => number): Task<number> {
  let total = 0;
  yield* forEachRun(dataset, units, (rows) => {
    total += term(batchOf(dataset, rows, 1 / dataset.observations, dataset.multiplicities));
  });
  return total;
}

/** All the rows at once, with equal ones merged, for the proximal solver. */
export function* samplesOf(dataset: Dataset): Task<Samples> {
  const { count, width, multiplicities } = dataset;
  const merger = new SampleMerger(count, width);
  const slice = rowsPerSlice(16 * width);
  merger.row[width - 1] = 1;
  for (let row = 0; row < count; row++) {
    dataset.write(row, merger.row, 0);
    merger.add(dataset.target(row), multiplicities?.[row] ?? 1);
    if (row % slice === 0) yield;
  }
  return merger.samples();
}
