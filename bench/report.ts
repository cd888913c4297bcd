/** Rewrites the results in docs/performance.md, and its chart, from the rows that `npm run bench` left in out/bench. */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { basename } from "node:path";
import { barChart, renderCharts } from "../examples/support/chart.js";
import type { Row } from "./harness.js";
import { formatRatio, formatRow, TABLE_HEAD } from "./table.js";

const PAGE = "docs/performance.md";
const MARKER = "<!-- bench/report.ts writes the rest of this page. -->\n";

const suites = readdirSync("bench/suites").map((file) => {
  const name = basename(file, ".ts");
  return { name, rows: JSON.parse(readFileSync(`out/bench/${name}.json`, "utf8")) as Row[] };
});

/** The chart leaves out baselines of our own making, such as hand-written loops, which nobody would choose instead. */
const LIBRARIES = /highs|glpk|yalps|tfjs|onnxruntime|cwise/;

const bars = suites.flatMap(({ name, rows }) => {
  const ratios = rows.filter((row) => LIBRARIES.test(row.peer)).map((row) => row.ratio);
  if (ratios.length === 0) return [];
  const value = Math.exp(ratios.reduce((total, ratio) => total + Math.log(ratio), 0) / ratios.length);
  const range = `${formatRatio(Math.min(...ratios))} to ${formatRatio(Math.max(...ratios))}`;
  return { label: `${name} (${range})`, value, text: formatRatio(value) };
});
const chart = barChart({
  title: "Speed against other libraries",
  label: "geometric mean of a suite's ratios; their range in brackets",
  bars: bars.toSorted((a, b) => b.value - a.value),
});
writeFileSync("docs/images/performance.svg", renderCharts([chart]));

const losses = suites.flatMap(({ name, rows }) =>
  rows
    .filter((row) => row.ratio < 1)
    .map((row) => `- [${name}](#${name}): ${row.feature}, ${row.input}, against ${row.peer}`),
);
const results = [
  `Measured on ${cpus().length} cores of an ${cpus()[0].model.trim()}, with Node ${process.versions.node}.`,
  "![Each suite's mean ratio](images/performance.svg)",
  "### Where convexnet loses",
  losses.join("\n") || "In no row.",
  ...suites.flatMap(({ name, rows }) => [`### ${name}`, [TABLE_HEAD, ...rows.map(formatRow)].join("\n")]),
];
writeFileSync(PAGE, `${readFileSync(PAGE, "utf8").split(MARKER)[0]}${MARKER}\n${results.join("\n\n")}\n`);
