/** Brings raw columns to a common scale, so that a model's defaults do not depend on the user's units. */

import type { Task } from "../../common/task.js";
import { ENTRIES_PER_YIELD, type Table } from "../../tensor/arguments.js";
import { Op } from "../../tensor/assembly/codes.js";
import { mapInto } from "../../tensor/compute/elementwise.js";
import { allocate } from "../../tensor/memory/arena.js";
import { Tensor } from "../../tensor/tensor.js";

const { abs, max, min, sqrt } = Math;

/** Each column's summary. A constant column has a deviation of exactly 0, and its value as its mean. */
export interface ColumnStatistics {
  mean: Float64Array;
  deviation: Float64Array;
  lower: Float64Array;
  upper: Float64Array;
  /** The share of the rows that are not at the commoner of `lower` and `upper`: small for a sparse column. */
  density: Float64Array;
}

/** A model's input is `(x − center) / scale`, column by column, where `scale` is positive. */
export interface Scaling {
  center: Float64Array;
  scale: Float64Array;
}

function* forEachRow(table: Table, visit: (row: Float64Array) => void): Task<void> {
  const row = new Float64Array(table.columns);
  const rowsPerYield = Math.ceil(ENTRIES_PER_YIELD / (row.length + 8));
  for (let i = 0; i < table.rows; i++) {
    table.copyRow(i, row);
    visit(row);
    if (i % rowsPerYield === 0) yield;
  }
}

/** The summary of a table that has at least one row. It holds for columns of any size and offset. */
export function* columnStatistics(table: Table): Task<ColumnStatistics> {
  const { rows, columns } = table;
  const mean = new Float64Array(columns);
  const lower = new Float64Array(columns).fill(Number.POSITIVE_INFINITY);
  const upper = new Float64Array(columns).fill(Number.NEGATIVE_INFINITY);
  const share = 1 / rows;
  yield* forEachRow(table, (row) => {
    for (let j = 0; j < columns; j++) {
      const value = row[j];
      mean[j] += value * share;
      if (value < lower[j]) lower[j] = value;
      if (value > upper[j]) upper[j] = value;
    }
  });
  for (let j = 0; j < columns; j++) mean[j] = min(max(mean[j], lower[j]), upper[j]);

  // Squares are summed in units of each column's size, where they neither overflow nor vanish.
  const inverseUnit = mean.map((_, j) => 1 / max(abs(lower[j]), abs(upper[j]), 1e-300));
  const squares = new Float64Array(columns);
  const atLower = new Float64Array(columns);
  const atUpper = new Float64Array(columns);
  yield* forEachRow(table, (row) => {
    for (let j = 0; j < columns; j++) {
      const value = row[j];
      const difference = (value - mean[j]) * inverseUnit[j];
      squares[j] += difference * difference;
      atLower[j] += Number(value === lower[j]);
      atUpper[j] += Number(value === upper[j]);
    }
  });
  const deviation = squares.map((total, j) => sqrt(total / rows) / inverseUnit[j]);
  return { mean, deviation, lower, upper, density: atLower.map((count, j) => 1 - max(count, atUpper[j]) / rows) };
}

/** Mean 0 and deviation 1 for each column; a constant column is only centred. */
export function standardScaling({ mean, deviation }: ColumnStatistics): Scaling {
  return { center: mean, scale: deviation.map((value) => value || 1) };
}

/**
 * As `standardScaling`, but a sparse column is scaled by the size of its rare entries. Its deviation is far smaller,
 * and would make a pixel or a word that is seldom seen outweigh all the others.
 */
export function sparseAwareScaling({ mean, deviation, density }: ColumnStatistics): Scaling {
  return { center: mean, scale: deviation.map((value, j) => value / sqrt(min(1, 2 * density[j])) || 1) };
}

/** The given rows of a table, as a new tensor from `allocate`. */
export function tableRows(table: Table, rows: ArrayLike<number>): Tensor {
  const { columns } = table;
  const batch = allocate([rows.length, columns]);
  for (let i = 0; i < rows.length; i++) table.copyRow(rows[i], batch.data, i * columns);
  return batch;
}

/** As `tableRows`, scaled. */
export function scaledRows(table: Table, rows: ArrayLike<number>, { center, scale }: Scaling): Tensor {
  const batch = tableRows(table, rows);
  mapInto(batch, Op.Sub, batch, new Tensor(center, [center.length]));
  return mapInto(batch, Op.Div, batch, new Tensor(scale, [scale.length]));
}
