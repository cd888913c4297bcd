/** scikit-learn's scores on the small samples. They take minutes, so they are kept in a file. */
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Case } from "./cases.js";

/** Each peer's score, by the name of the case. `python` is an interpreter that has scikit-learn. */
export function peerScores(cases: Case[], python: string, cacheFile: string): Record<string, Record<string, number>> {
  const scores = existsSync(cacheFile) ? JSON.parse(readFileSync(cacheFile, "utf8")) : {};
  for (const { name, peers } of cases) scores[name] ??= peers;
  const missing = cases.filter(({ name }) => scores[name] === undefined);
  if (missing.length === 0) return scores;
  const input = missing.map(({ score, splits }) => JSON.stringify({ score, ...splits()[0] })).join("\n");
  const lines = execFileSync(python, ["bench/peers/tables.py"], { input, encoding: "utf8" }).split("\n");
  for (const [i, { name }] of missing.entries()) scores[name] = JSON.parse(lines[i]);
  mkdirSync(dirname(cacheFile), { recursive: true });
  writeFileSync(cacheFile, JSON.stringify(scores));
  return scores;
}
