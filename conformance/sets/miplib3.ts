import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type MpsProgram, parseMps, solveMip } from "convexnet";
import { type Case, readJson } from "../case.js";
import { resultFaults } from "../mip-answer.js";

const MINUTE_MS = 60_000;
/** The hard programs are stopped after this many pivots. Their bounds and points must be valid all the same. */
const HARD_PIVOTS = 10_000;

interface Listed {
  file: string;
  set: "easy" | "hard";
  objective: number;
}

/** The programs in `folder`, each with its optimum. */
export function miplibPrograms(folder: string): (Listed & { name: string; read: () => MpsProgram })[] {
  return readJson<Listed[]>(folder, "expected.json").map((listed) => ({
    ...listed,
    name: listed.file.replace(".mps.gz", ""),
    read: () => parseMps(gunzipSync(readFileSync(join(folder, listed.file))).toString()),
  }));
}

export default function cases(folder: string): Case[] {
  return miplibPrograms(folder).map(({ name, read, set, objective }) => ({
    name,
    faults() {
      const program = read();
      const result = solveMip(program, set === "easy" ? { timeLimitMs: MINUTE_MS } : { iterationLimit: HARD_PIVOTS });
      if (set === "easy" && result.status === "timeLimit") return ["it is not proven within a minute"];
      return resultFaults(program, result, { status: "optimal", objective });
    },
  }));
}
