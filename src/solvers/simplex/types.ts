import type { Matrix, Vector } from "../../tensor/arguments.js";

/** A sparse matrix, compressed by column ("csc") or by row ("csr"). */
export interface SparseMatrix {
  format: "csc" | "csr";
  /** `[rows, columns]`. */
  shape: readonly number[];
  /** Column (or row) `j` holds the entries `starts[j]` up to, but not including, `starts[j + 1]`. */
  starts: Vector;
  indices: Vector;
  values: Vector;
}

/** One bound an entry; `null` or ±Infinity is no bound. */
export type Bounds = Vector | readonly (number | null)[];

/** Minimise or maximise `c·x + offset` subject to `rowLower ≤ A·x ≤ rowUpper` and `colLower ≤ x ≤ colUpper`. */
export interface LinearProgram {
  /** Default `"min"`. */
  sense?: "min" | "max";
  c: Vector;
  /** Default 0. */
  offset?: number;
  A?: Matrix | SparseMatrix;
  /** Default: no bounds. */
  rowLower?: Bounds;
  /** Default: no bounds. */
  rowUpper?: Bounds;
  /** Default: zeros. */
  colLower?: Bounds;
  /** Default: no bounds. */
  colUpper?: Bounds;
  /** Names, as `parseMps` gives and `formatMps` writes them. The solver ignores them. */
  name?: string;
  rowNames?: readonly string[];
  colNames?: readonly string[];
}
