/**
 * PuLP records a maximisation in a comment on the first line, and nowhere else. Up to version 3 it writes the costs as
 * they are. Its 4.0 sources write the same comment and negate the costs. Only the numbers' spelling tells them apart.
 */
import type { MpsProgram } from "./types.js";

const MAXIMIZE = /^\s*\*SENSE:Maximize/;
/** Python gives an exponent a sign and two digits, and Rust gives it neither. Both write e-10 alike. */
const PYTHON_NUMBER = /\s-?\d\.\d+e(\+\d|-0)\d+\s/;
const RUST_NUMBER = /\s-?\d\.\d+e(\d+|-\d)\s/;

/** `program`, which has no OBJSENSE section, with the objective that PuLP was given if `text` is from PuLP. */
export function withPulpSense(program: MpsProgram, text: string): MpsProgram {
  if (!MAXIMIZE.test(text)) return program;
  const isNegated = RUST_NUMBER.test(text);
  if (isNegated === PYTHON_NUMBER.test(text) && program.c.some((cost) => cost !== 0)) {
    throw new RangeError(
      "MPS line 1: found *SENSE:Maximize, under which some versions of PuLP negate the costs; expected the option " +
        '{ sense: "max" } if the costs are as you gave them, or { sense: "min" } if they are negated',
    );
  }
  if (!isNegated) return { ...program, sense: "max" };
  return { ...program, sense: "max", c: program.c.map((cost) => 0 - cost), offset: 0 - program.offset };
}
