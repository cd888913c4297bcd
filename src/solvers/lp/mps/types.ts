import type { LinearProgram } from "../problem/types.js";

/** A linear program as `parseMps` gives it: every part is present, and a missing bound is ±Infinity. */
export interface MpsProgram extends LinearProgram {
  /** The text of the NAME line. */
  name: string;
  /** `"max"` only if the file says so. */
  sense: "min" | "max";
  /** The objective row. */
  c: Float64Array;
  /** The objective's constant. */
  offset: number;
  /** The L, G and E rows by column, without zeros. */
  A: { format: "csc"; shape: [number, number]; starts: Int32Array; indices: Int32Array; values: Float64Array };
  /** The least value of each row. */
  rowLower: Float64Array;
  /** The greatest value of each row. */
  rowUpper: Float64Array;
  /** The least value of each column. */
  colLower: Float64Array;
  /** The greatest value of each column. */
  colUpper: Float64Array;
  /** The indices of the integer columns, in rising order. */
  integers: number[];
  /** The names of the rows of `A`. */
  rowNames: string[];
  /** The names of the columns. */
  colNames: string[];
}

/** The options of `parseMps`. */
export interface MpsOptions {
  /** Whether to minimise or maximise the costs as they are written, whatever the file says. Default: as it says. */
  sense?: "min" | "max";
}
