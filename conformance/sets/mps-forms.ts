import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseMps, solveLp } from "convexnet";
import { type Case, readJson } from "../case.js";
import { type Answer, answerFaults } from "../lp-answer.js";

type Form = Answer & { file: string; refuse?: true; line?: number };

/** A file with integer columns is read, and must be refused by `solveLp`. Any other is refused at its line. */
function refusalFaults(text: string, line: number | undefined): string[] {
  let hasIntegers = false;
  try {
    const program = parseMps(text);
    hasIntegers = program.integers.length > 0;
    solveLp(program);
    return ["the file was read; expected a refusal"];
  } catch (error) {
    if (hasIntegers) return /solveMip/.test(String(error)) ? [] : [`${error}; expected it to name solveMip`];
    const namesLine = new RegExp(`\\bline ${line ?? "\\d+"}\\b`).test(String(error));
    return namesLine ? [] : [`${error}; expected it to name line ${line}`];
  }
}

export default function cases(folder: string): Case[] {
  return readJson<Form[]>(folder, "expected.json").map((form) => {
    const text = readFileSync(join(folder, form.file), "utf8");
    const faults = () => (form.refuse ? refusalFaults(text, form.line) : answerFaults(parseMps(text), form));
    return { name: form.file, faults };
  });
}
