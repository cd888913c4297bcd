import { solveLp } from "convexnet";
import { type FullProgram, proofFaults } from "./lp-proof.js";

export interface Answer {
  status: string;
  objective?: number;
}

/** Solves `program` under default options. Its proof must hold, and it must match `expected` if there is one. */
export function answerFaults(program: FullProgram, expected?: Answer): string[] {
  const result = solveLp(program);
  const { status, objective = result.objective } = expected ?? result;
  if (result.status !== status) return [`the status is "${result.status}"; expected "${status}"`];
  if (status === "optimal" && !(Math.abs(result.objective - objective) <= 1e-6 * (Math.abs(objective) || 1))) {
    return [`the objective is ${result.objective}; expected ${objective}`];
  }
  return proofFaults(program, result);
}
