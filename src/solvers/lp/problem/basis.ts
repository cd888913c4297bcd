/** Translates between the caller's basis, in words, and the solver's, in codes. */
import { wrongType } from "../../../common/errors.js";
import { AT_UPPER, FREE } from "../core/codes.js";
import { integers } from "../core/memory.js";
import { notOneOf } from "./read-matrix.js";
import type { StandardForm } from "./standard-form.js";
import type { BasisStatus, LpBasis } from "./types.js";

/** By code, from AT_UPPER on. */
const WORDS: BasisStatus[] = ["upper", "basic", "lower", "free"];

function readStatuses(statuses: unknown, name: string, most: number, codes: Int32Array, start: number): void {
  if (!Array.isArray(statuses)) throw wrongType(name, statuses, "an array of statuses, as in an earlier result");
  if (statuses.length > most) throw new RangeError(`${name} has ${statuses.length} statuses; expected at most ${most}`);
  for (let k = 0; k < statuses.length; k++) {
    const word = WORDS.indexOf(statuses[k]);
    if (word < 0) throw notOneOf(`${name}[${k}]`, statuses[k], '"basic", "lower", "upper" or "free"');
    codes[start + k] = word + AT_UPPER;
  }
}

/** Rows that `basis` does not reach start in the basis, and such columns outside it. */
export function readBasis(basis: LpBasis, { rows, columns }: StandardForm): Int32Array {
  const codes = integers(columns + rows);
  for (let j = 0; j < columns; j++) codes[j] = FREE;
  readStatuses(basis.columns, "options.basis.columns", columns, codes, 0);
  readStatuses(basis.rows, "options.basis.rows", rows, codes, columns);
  return codes;
}

export function writeBasis(codes: Int32Array, { rows, columns }: StandardForm): LpBasis {
  const words = (start: number, count: number): BasisStatus[] => {
    const list = new Array<BasisStatus>(count);
    for (let k = 0; k < count; k++) list[k] = WORDS[codes[start + k] - AT_UPPER];
    return list;
  };
  return { columns: words(0, columns), rows: words(columns, rows) };
}
