/** `npm run conformance -- folder [set…]` solves the reference problems in `folder`, and fails on any wrong answer. */
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { Case, ReferenceSet } from "./case.js";

const known = readdirSync(join(__dirname, "sets")).map((file) => basename(file, ".ts"));
const [folder, ...chosen] = process.argv.slice(2);
if (folder === undefined || chosen.some((name) => !known.includes(name))) {
  console.error(`usage: npm run conformance -- folder [${known.join(" | ")}]…`);
  process.exit(2);
}

function faultsOf({ faults }: Case): string[] {
  try {
    return faults();
  } catch (error) {
    return [String(error)];
  }
}

let passed = 0;
let failed = 0;
for (const set of chosen.length > 0 ? chosen : known) {
  const casesIn: ReferenceSet = require(join(__dirname, "sets", set)).default;
  const cases = casesIn(join(folder, set));
  if (cases.length === 0) throw new RangeError(`${join(folder, set)} holds no cases`);
  const start = performance.now();
  let right = 0;
  for (const item of cases) {
    const faults = faultsOf(item);
    if (faults.length === 0) right++;
    else console.log(`FAIL ${set}/${item.name}: ${faults.slice(0, 3).join("; ")}`);
  }
  console.log(`${set}: ${right} of ${cases.length} right in ${((performance.now() - start) / 1000).toFixed(1)} s`);
  passed += right;
  failed += cases.length - right;
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
