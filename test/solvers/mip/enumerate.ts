import { solveLp } from "convexnet";
import { entriesOf } from "../../../conformance/lp-proof.js";
import type { IntegerProgram } from "../../../conformance/mip-families.js";

/** The answer of the linear program that is left by each choice of the integers, whose ranges must be small. */
export function* everyChoice(program: IntegerProgram) {
  const { integers, colLower, colUpper, ...rest } = program;
  const entries = entriesOf(program);
  const isInteger = Array.from(program.c, (_, j) => integers.includes(j));
  const A = Array.from(program.rowLower, () => isInteger.map(() => 0));
  for (const [i, j, value] of entries) if (!isInteger[j]) A[i][j] = value;
  const choice = isInteger.map((is, j) => (is ? (colLower[j] as number) : 0));
  for (let k = 0; k < integers.length; ) {
    // The integers go to the right-hand side, so that no tolerance on them can matter.
    const constants = A.map(() => 0);
    for (const [i, j, value] of entries) constants[i] += value * choice[j];
    const shift = (bounds, margin) => Array.from(bounds, (bound: number, i) => bound - constants[i] + margin);
    const fix = (bounds) => Array.from(bounds, (bound: number, j) => (isInteger[j] ? choice[j] : bound));
    const rows = { rowLower: shift(program.rowLower, -1e-12), rowUpper: shift(program.rowUpper, 1e-12) };
    yield solveLp({ ...rest, A, ...rows, colLower: fix(colLower), colUpper: fix(colUpper) });
    for (k = 0; k < integers.length && ++choice[integers[k]] > (colUpper[integers[k]] as number); k++) {
      choice[integers[k]] = colLower[integers[k]] as number;
    }
  }
}

export function enumerate(program: IntegerProgram) {
  const sign = program.sense === "max" ? -1 : 1;
  let best = { status: "infeasible", objective: sign * Infinity };
  for (const result of everyChoice(program)) if (sign * result.objective < sign * best.objective) best = result;
  return best;
}
