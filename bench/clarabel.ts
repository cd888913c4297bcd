/**
 * `npm run bench:clarabel -- python [data folder]` times the exact form beside Clarabel at its default tolerances, on
 * one thread. `python` is an interpreter that has cvxpy and clarabel. Clarabel's time leaves out cvxpy's own.
 */
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { configure, solveConvexRelu } from "convexnet";
import { readJson } from "../conformance/case.js";
import { type ConvexReluReference, problemOf } from "../conformance/proximal-answer.js";
import { timeAll, timeOnce, within } from "./harness.js";

async function main(python = "python3", dataFolder = "../shared/data"): Promise<void> {
  configure({ threads: 1 });
  const folder = join(dataFolder, "convex-relu");
  const files = readdirSync(folder).filter((file) => file.endsWith(".json"));
  const solvers = files
    .map((file) => problemOf(readJson<ConvexReluReference>(folder, file)))
    .map((problem) => () => solveConvexRelu(problem).objective);
  const firstRuns = [];
  for (const solve of solvers) firstRuns.push(await timeOnce(solve));

  const rows: Record<string, number[]> = {};
  for (const [i, file] of files.entries()) {
    const [ours] = await timeAll([solvers[i]]);
    const theirs = JSON.parse(
      execFileSync(python, [join(__dirname, "peers/conic.py"), join(folder, file)], { encoding: "utf8" }),
    );
    if (theirs.status !== "Solved") console.log(`${file}: Clarabel stops with ${theirs.status}, and its time counts`);
    else if (!within(1e-4)(ours.result, theirs.objective))
      throw new Error(`${file}: Clarabel finds ${theirs.objective}, not ${ours.result}`);
    rows[file] = [firstRuns[i].ms, ours.ms, 1000 * theirs.seconds];
  }
  rows.total = Object.values(rows).reduce((sums, row) => sums.map((sum, j) => sum + row[j]));
  const tenths = (value: number): number => Math.round(10 * value) / 10;
  const describe = ([first, repeated, clarabel]: number[]) => ({
    "first call, ms": tenths(first),
    "repeated, ms": tenths(repeated),
    "Clarabel, ms": tenths(clarabel),
    "ratio, first": tenths(clarabel / first),
    "ratio, repeated": tenths(clarabel / repeated),
  });
  console.table(Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, describe(row)])));
}

main(...process.argv.slice(2));
