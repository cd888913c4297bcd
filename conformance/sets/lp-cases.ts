import { type Case, jsonCases } from "../case.js";
import { type Answer, answerFaults } from "../lp-answer.js";
import type { FullProgram } from "../lp-proof.js";

export default function cases(folder: string): Case[] {
  return jsonCases<FullProgram & { kind: string; expected: Answer }>(folder, ({ kind: _, expected, ...program }) =>
    answerFaults(program, expected),
  );
}
