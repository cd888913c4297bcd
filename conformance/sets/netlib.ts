import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type MpsProgram, parseMps } from "convexnet";
import { type Case, readJson } from "../case.js";
import { type Answer, answerFaults } from "../lp-answer.js";

/** This program misses feasibility by less than the tolerance, so either verdict will do if its proof holds. */
const BORDERLINE = "infeasible/cplex2";

/** The programs in `folder`, each with its answer unless it is borderline. */
export function netlibPrograms(folder: string): { name: string; read: () => MpsProgram; answer?: Answer }[] {
  return readJson<(Answer & { file: string })[]>(folder, "expected.json").map(({ file, ...answer }) => {
    const name = file.replace(".mps.gz", "");
    const read = () => parseMps(gunzipSync(readFileSync(join(folder, file))).toString());
    return { name, read, answer: name === BORDERLINE ? undefined : answer };
  });
}

export default function cases(folder: string): Case[] {
  return netlibPrograms(folder).map(({ name, read, answer }) => ({ name, faults: () => answerFaults(read(), answer) }));
}
