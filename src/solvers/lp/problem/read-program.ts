/** Reads and checks the caller's linear program. */

import { badNumber, checkCount, outOfRange, wrongType } from "../../../common/errors.js";
import { copyBounds, readMatrix, vectorEntries } from "../../../tensor/arguments.js";
import { floats, integers } from "../core/memory.js";
import { Lines } from "../core/sparse.js";
import type { Compressed, StandardForm } from "./standard-form.js";
import type { LinearProgram, SparseMatrix } from "./types.js";

const { isFinite: isFiniteNumber, isInteger } = Number;
const { min } = Math;
const INFINITY = Number.POSITIVE_INFINITY;
/** At this many rows or columns a solve needs several gigabytes. */
const MAX_LINES = 10_000_000;
const FIELDS = "sense c offset A rowLower rowUpper colLower colUpper name rowNames colNames";
const KNOWN_FIELDS = /* @__PURE__ */ new Set(/* @__PURE__ */ FIELDS.split(" "));

/** The caller's program as a minimisation: its objective is `sign`·(cost·x) + `offset`. */
export interface SignedForm extends StandardForm {
  sign: 1 | -1;
  offset: number;
}

interface Columns {
  matrix: Compressed;
  rows: number;
}

function checkLines(place: string, count: number, unit: string): void {
  if (count > MAX_LINES) throw new RangeError(`${place} has ${count} ${unit}; expected at most ${MAX_LINES}`);
}

function transposed(matrix: Lines, lines: number, width: number): Compressed {
  const result = new Lines(width, matrix.starts[lines]);
  result.transpose(matrix, lines, width);
  return result;
}

/** The rows of a dense matrix, of which only the lengths are sure to have been checked. */
function denseRows(A: unknown, columns: number): ArrayLike<number>[] {
  if (!Array.isArray(A)) {
    const { data, shape } = readMatrix(A, "A", { columns });
    checkLines("A", shape[0], "rows");
    return Array.from({ length: shape[0] }, (_, i) => data.subarray(i * columns, (i + 1) * columns));
  }
  checkLines("A", A.length, "rows");
  const rows = A.slice();
  for (let i = 0; i < rows.length; i++) {
    if (Array.isArray(rows[i]) && rows[i].length === columns) continue;
    rows[i] = vectorEntries(rows[i], `A[${i}]`);
    checkCount(`A[${i}]`, rows[i].length, columns, "value");
  }
  return rows;
}

function readDense(A: unknown, columns: number): Columns {
  const table = denseRows(A, columns);
  const rows = table.length;
  const matrix = new Lines(columns, min(rows * columns, 6 * (rows + columns)));
  for (let j = 0, written = 0; j < columns; j++) {
    matrix.reserve(written + rows);
    const { indices, values } = matrix;
    for (let i = 0; i < rows; i++) {
      const value = table[i][j];
      if (value === 0) continue;
      if (!isFiniteNumber(value)) throw badNumber(`A[${i}][${j}]`, value);
      indices[written] = i;
      values[written++] = value;
    }
    matrix.starts[j + 1] = written;
  }
  return { matrix, rows };
}

/** Copies `lines` lines with indices below `width`, without their zeros. */
function readLines(A: SparseMatrix, lines: number, width: number): Lines {
  const starts = vectorEntries(A.starts, "A.starts");
  const indices = vectorEntries(A.indices, "A.indices");
  const values = vectorEntries(A.values, "A.values");
  const entries = indices.length;
  checkCount("A.starts", starts.length, lines + 1, "value");
  checkCount("A.values", values.length, entries, "value");
  if (starts[0] !== 0) throw badNumber("A.starts[0]", starts[0], "0");
  if (starts[lines] !== entries)
    throw badNumber(`A.starts[${lines}]`, starts[lines], `${entries}, the number of values`);
  const copy = new Lines(lines, entries);
  const { starts: copyStarts, indices: copyIndices, values: copyValues } = copy;
  const lastLine = integers(width);
  for (let line = 1, k = 0, written = 0; line <= lines; line++) {
    const end = starts[line];
    if (!isInteger(end) || end < k || end > entries) {
      throw badNumber(`A.starts[${line}]`, end, `a whole number from ${k} to ${entries}`);
    }
    for (; k < end; k++) {
      const index = indices[k];
      const value = values[k];
      if (!isInteger(index) || index < 0 || index >= width) {
        throw badNumber(`A.indices[${k}]`, index, `a whole number, at least 0 and below ${width}`);
      }
      if (lastLine[index] === line) {
        throw outOfRange(
          `A.indices[${k}]`,
          index,
          `each index at most once in a ${A.format === "csc" ? "column" : "row"}`,
        );
      }
      if (!isFiniteNumber(value)) throw badNumber(`A.values[${k}]`, value);
      lastLine[index] = line;
      if (value === 0) continue;
      copyIndices[written] = index;
      copyValues[written++] = value;
    }
    copyStarts[line] = written;
  }
  return copy;
}

function readSparse(A: SparseMatrix, columns: number): Columns {
  const { format } = A;
  if (format !== "csc" && format !== "csr") throw notOneOf("A.format", format, '"csc" or "csr"');
  const shape = vectorEntries(A.shape, "A.shape");
  checkCount("A.shape", shape.length, 2, "value");
  const rows = shape[0];
  if (!isInteger(rows) || rows < 0) throw badNumber("A.shape[0]", rows, "a whole number, at least 0");
  if (shape[1] !== columns) throw badNumber("A.shape[1]", shape[1], `${columns}, the length of c`);
  checkLines("A", rows, "rows");
  const matrix =
    format === "csc" ? readLines(A, columns, rows) : transposed(readLines(A, rows, columns), rows, columns);
  return { matrix, rows };
}

/** The error for a value that is none of some strings. */
export function notOneOf(place: string, value: unknown, expected: string): Error {
  return (typeof value === "string" ? outOfRange : wrongType)(place, value, expected);
}

function isSparse(A: unknown): A is SparseMatrix {
  return typeof A === "object" && A !== null && !Array.isArray(A) && ("format" in A || "starts" in A);
}

/** A checked copy of `problem`, in scratch arrays (see memory.ts). */
export function readProgram(problem: LinearProgram): SignedForm {
  if (typeof problem !== "object" || problem === null || Array.isArray(problem) || ArrayBuffer.isView(problem)) {
    throw wrongType("problem", problem, "an object with c, A and bounds");
  }
  for (const field in problem) {
    if (!KNOWN_FIELDS.has(field)) {
      throw new TypeError(`problem.${field} is not a known field; expected one of ${FIELDS.replaceAll(" ", ", ")}`);
    }
  }
  const { sense = "min", offset = 0, A = [], rowLower, rowUpper, colLower, colUpper } = problem;
  if (sense !== "min" && sense !== "max") throw notOneOf("sense", sense, '"min" or "max"');
  if (!isFiniteNumber(offset)) throw badNumber("offset", offset);
  const sign = sense === "max" ? -1 : 1;
  const c = vectorEntries(problem.c, "c");
  const columns = c.length;
  checkLines("c", columns, "values");
  const cost = floats(columns);
  for (let j = 0; j < columns; j++) {
    if (!isFiniteNumber(c[j])) throw badNumber(`c[${j}]`, c[j]);
    cost[j] = sign * c[j];
  }
  const { matrix, rows } = isSparse(A) ? readSparse(A, columns) : readDense(A, columns);

  const lower = floats(columns + rows);
  const upper = floats(columns + rows);
  for (let j = 0; j < columns + rows; j++) {
    lower[j] = j < columns ? 0 : -INFINITY;
    upper[j] = INFINITY;
  }
  if (colLower !== undefined) copyBounds(colLower, "colLower", columns, -INFINITY, lower, 0);
  if (colUpper !== undefined) copyBounds(colUpper, "colUpper", columns, INFINITY, upper, 0);
  if (rowLower !== undefined) copyBounds(rowLower, "rowLower", rows, -INFINITY, lower, columns);
  if (rowUpper !== undefined) copyBounds(rowUpper, "rowUpper", rows, INFINITY, upper, columns);
  const { starts, indices, values } = matrix;
  return { rows, columns, starts, indices, values, cost, lower, upper, sign, offset };
}
