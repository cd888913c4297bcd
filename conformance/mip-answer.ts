import type { MipResult } from "convexnet";
import type { Answer } from "./lp-answer.js";
import { entriesOf } from "./lp-proof.js";
import type { IntegerProgram } from "./mip-families.js";

/** What is wrong with a point: its integers and bounds must hold exactly, and its rows to 1e-6 in their own units. */
export function pointFaults(program: IntegerProgram, x: ArrayLike<number>): string[] {
  const { c, rowLower, rowUpper, colLower, colUpper } = program;
  if (x.length !== c.length) return [`x has ${x.length} entries`];
  const faults = program.integers.filter((j) => !Number.isInteger(x[j])).map((j) => `x[${j}] is ${x[j]}`);
  for (let j = 0; j < c.length; j++) {
    if (!(x[j] >= (colLower[j] ?? -Infinity) && x[j] <= (colUpper[j] ?? Infinity)))
      faults.push(`x[${j}] is out of bounds`);
  }
  const sums = new Float64Array(rowLower.length);
  for (const [i, j, value] of entriesOf(program)) sums[i] += value * x[j];
  for (const [i, sum] of sums.entries()) {
    const miss = Math.max((rowLower[i] ?? -Infinity) - sum, sum - (rowUpper[i] ?? Infinity));
    if (!(miss <= 1e-6 + 1e-14 * Math.abs(sum))) faults.push(`row ${i} is missed by ${miss}`);
  }
  return faults;
}

/** What is wrong with a result, given the true answer. One that was stopped by a limit need only be valid. */
export function resultFaults(program: IntegerProgram, result: MipResult, expected: Answer, gap = 1e-4): string[] {
  const { status, x, objective, bound } = result;
  const isStopped = status === "timeLimit" || status === "iterationLimit";
  if (!isStopped && status !== expected.status) return [`the status is "${status}"; expected "${expected.status}"`];
  const faults = x.length > 0 || status === "optimal" || status === "unbounded" ? pointFaults(program, x) : [];
  if (expected.status !== "optimal") return faults;
  const optimum = expected.objective as number;
  const sign = program.sense === "max" ? -1 : 1;
  const noise = 1e-7 * (1 + Math.abs(optimum));
  const value = x.reduce((sum, entry, j) => sum + program.c[j] * entry, program.offset);
  if (x.length > 0 && !(Math.abs(value - objective) <= noise))
    faults.push(`x has the objective ${value}, not ${objective}`);
  if (!(sign * (bound - optimum) <= noise)) faults.push(`the bound ${bound} passes the optimum ${optimum}`);
  if (!(sign * (optimum - objective) <= noise)) faults.push(`the objective ${objective} beats the optimum ${optimum}`);
  if (!isStopped && !(result.gap <= gap && sign * (objective - bound) <= gap * Math.max(Math.abs(objective), 0.01))) {
    faults.push(`the gap from ${objective} to ${bound} is open`);
  }
  return faults;
}
