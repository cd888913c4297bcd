/**
 * `npm run bench -- [suite…] [--data folder]` prints each suite's table and keeps its rows in out/bench.
 * Each suite has a process of its own, so that none inherits another's garbage or compiled code.
 */
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { configure } from "convexnet";
import type { Row, Suite } from "./harness.js";
import { formatRow, TABLE_HEAD } from "./table.js";

async function runSuite(name: string, dataFolder: string): Promise<void> {
  const suite: Suite = require(join(__dirname, "suites", name)).default;
  configure({ threads: 1 });
  console.log(`\n### ${name}\n\n${TABLE_HEAD}`);
  const rows: Row[] = [];
  for await (const row of suite({ dataFolder })) {
    rows.push(row);
    console.log(formatRow(row));
  }
  mkdirSync("out/bench", { recursive: true });
  writeFileSync(`out/bench/${name}.json`, JSON.stringify(rows));
}

const { values, positionals } = parseArgs({
  options: { data: { type: "string", default: "../shared/data" } },
  allowPositionals: true,
});
const known = readdirSync(join(__dirname, "suites")).map((file) => basename(file, ".ts"));
const unknown = positionals.find((name) => !known.includes(name));
if (unknown !== undefined) throw new RangeError(`there is no suite "${unknown}"; expected one of ${known.join(", ")}`);

if (positionals.length === 1) {
  // Some peers leave threads running.
  runSuite(positionals[0], values.data).then(() => process.exit());
} else {
  for (const name of positionals.length > 0 ? positionals : known) {
    const args = ["-r", "ts-node/register", __filename, name, "--data", values.data];
    execFileSync(process.execPath, args, { stdio: "inherit" });
  }
}
