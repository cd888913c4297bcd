/**
 * A whole job: from a CSV file of operating points, fit a cost that is convex in the controls and free in the
 * conditions, then find the best controls whose sum stays within a budget, among those near the file's.
 *
 *     npm run example -- best-controls [FILE] [--cost NAME] [--controls A,B] [--conditions C,D] [--budget N] [--decimal ,]
 *
 * The sample file is a simulated cooling plant, whose pumps and fans share a supply of 90 kW.
 */
import { join } from "node:path";
import { parseArgs } from "node:util";
import { IcnnRegressor } from "convexnet";
import { lineChart, saveCharts, scatterChart } from "./support/chart.js";
import { readColumns, readDecimalOption } from "./support/csv.js";
import { withProgress } from "./support/progress.js";

const SAMPLE = join(__dirname, "data", "operating-points.csv");
const SCENARIOS = 21;

/** The library's part. Each row of `X` holds the controls and then the conditions. */
function bestControls(X: number[][], costs: number[], controls: number, budget: number, scenarios: number[][]) {
  const convexInputs = Array.from({ length: controls }, (_, column) => column);
  const model = new IcnnRegressor({ convexInputs });
  withProgress("Fitting the cost", (onProgress) => model.fit(X, costs, { onProgress }));
  const domain = { A: [convexInputs.map(() => 1)], rowUpper: [budget] };
  return { model, optima: scenarios.map((given) => model.best({ given, domain })) };
}

function readArguments(args: string[]) {
  const options = {
    cost: { type: "string", default: "cost" },
    controls: { type: "string", default: "pump_kw,fan_kw" },
    conditions: { type: "string", default: "outside_c,load_kw" },
    budget: { type: "string", default: "90" },
    decimal: { type: "string" },
  } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const { cost } = values;
  const decimal = readDecimalOption(values.decimal);
  const [controls, conditions] = [values.controls.split(","), values.conditions.split(",")];
  const budget = Number(values.budget);
  if (!Number.isFinite(budget)) throw new Error(`--budget is "${values.budget}"; expected a number`);
  const rows = readColumns(positionals[0] ?? SAMPLE, [cost, ...controls, ...conditions], decimal);
  return { cost, controls, conditions, budget, X: rows.map((row) => row.slice(1)), costs: rows.map((row) => row[0]) };
}

function quantile(values: number[], level: number): number {
  return values.toSorted((a, b) => a - b)[Math.round(level * (values.length - 1))];
}

function listed(names: string[], values: ArrayLike<number>): string {
  return names.map((name, j) => `${name} ${Number(values[j].toPrecision(4))}`).join(", ");
}

function run(args: string[]): void {
  const { cost, controls, conditions, budget, X, costs } = readArguments(args);
  console.log(`Read ${X.length} operating points.`);
  // The first condition sweeps most of its range, and the others stay at their medians.
  const columns = conditions.map((_, j) => X.map((row) => row[controls.length + j]));
  const scenarios = Array.from({ length: SCENARIOS }, (_, i) =>
    columns.map((column, j) => quantile(column, j === 0 ? 0.05 + (0.9 * i) / (SCENARIOS - 1) : 0.5)),
  );
  const { model, optima } = bestControls(X, costs, controls.length, budget, scenarios);
  const failed = optima.find(({ status }) => status !== "optimal");
  if (failed)
    throw new Error(`with a budget of ${budget} and controls near the file's, the status is ${failed.status}`);

  const middle = SCENARIOS >> 1;
  for (const i of [0, middle, SCENARIOS - 1]) {
    const { y, value, heldBack } = optima[i];
    const remark = heldBack ? " (at the edge of the data)" : "";
    console.log(`At ${listed(conditions, scenarios[i])}: ${listed([...controls, cost], [...y, value])}${remark}`);
  }

  const series = controls.map((label, j) => ({ label, points: optima.map(({ y }, i) => [scenarios[i][0], y[j]]) }));
  const charts = [
    lineChart({ title: `Best controls within a budget of ${budget}`, x: { label: conditions[0] }, series }),
  ];
  if (controls.length === 2) {
    const { lower, upper } = model.inputRange;
    const [x, y] = controls.map((label, j) => ({ label, range: [lower[j], upper[j]] as const }));
    const energy = model.energy(scenarios[middle]);
    charts.push(
      scatterChart({
        title: `Fitted ${cost} at the median conditions`,
        x,
        y,
        field: { values: (points) => energy.value(points) },
        series: [
          { label: "budget", mark: "dashed", color: 6, points: x.range.map((first) => [first, budget - first]) },
          { label: "best", mark: "star", color: 1, points: [[...optima[middle].y]] },
        ],
      }),
    );
  }
  saveCharts("best-controls", charts);
}

export default function main(args: string[]): void {
  try {
    run(args);
  } catch (error) {
    console.error(`best-controls: ${(error as Error).message}`);
    process.exitCode = 1;
  }
}
