export type { AtOptions } from "./at.js";
export type { Constraint, Expression, Operand } from "./expression.js";
export { Program, type ProgramOptions, type ProgramProgress, type VariableOptions } from "./program.js";
export type { ProgramResult } from "./result.js";
