/**
 * A whole job: forecast a column of a CSV file, draw the forecast with its 80% band, and say how well the same model
 * would have done in the recent past.
 *
 *     npm run example -- forecast [FILE] [--column NAME] [--steps N] [--season N] [--covariates A,B] [--time NAME] [--decimal ,]
 *
 * With covariates, the file ends in the rows to forecast: their covariates filled in, and their values empty.
 * The sample file holds a shop's simulated monthly sales.
 */
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ConvexAutoregressive, type Forecast } from "convexnet";
import { lineChart, type Series, saveCharts } from "./support/chart.js";
import { readDecimalOption } from "./support/csv.js";
import { writeOutput } from "./support/output.js";
import { withProgress } from "./support/progress.js";
import { type FileSeries, readSeriesFile } from "./support/series-csv.js";

const SAMPLE = join(__dirname, "data", "monthly-sales.csv");
const MIN_STEPS = 12;
const BACKTEST_ORIGINS = 4;
/** The picture shows so many forecasts' lengths of history, and the terminal so many steps. */
const SHOWN_LENGTHS = 5;
const PRINTED_STEPS = 12;

function readCount(name: string, text: string | undefined): number | undefined {
  if (text === undefined || /^[1-9]\d*$/.test(text)) return text === undefined ? undefined : Number(text);
  throw new Error(`--${name} is "${text}"; expected a whole number, at least 1`);
}

function readArguments(args: string[]) {
  const text = { type: "string" } as const;
  const options = { column: text, time: text, covariates: text, steps: text, season: text, decimal: text };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  // npm runs its scripts in the project's folder, and keeps the caller's in INIT_CWD.
  const file = readSeriesFile(resolve(process.env.INIT_CWD ?? "", positionals[0] ?? SAMPLE), {
    ...values,
    covariates: values.covariates?.split(",") ?? [],
    decimal: readDecimalOption(values.decimal),
  });
  return { file, steps: readCount("steps", values.steps), season: readCount("season", values.season) };
}

function draw({ name, label }: FileSeries, history: number[], { mean, quantiles }: Forecast): void {
  const from = Math.max(0, history.length - SHOWN_LENGTHS * Math.max(mean.length, MIN_STEPS));
  const stretches: number[][][] = [[]];
  for (let t = from; t < history.length; t++) {
    if (Number.isNaN(history[t])) stretches.push([]);
    else stretches[stretches.length - 1].push([t, history[t]]);
  }
  const past = stretches.filter(({ length }) => length > 0);
  const last = [history.length - 1, history[history.length - 1]];
  const band = Array.from(mean, (_, step) => [history.length + step, quantiles.get(0, step), quantiles.get(1, step)]);
  const series: Series[] = [
    ...past.map(
      (points, i): Series => ({
        label: i === 0 ? "history" : undefined,
        points,
        color: 6,
        mark: points.length > 1 ? "line" : "dots",
      }),
    ),
    {
      label: "forecast",
      color: 0,
      points: [last, ...Array.from(mean, (value, step) => [history.length + step, value])],
    },
    { label: "80% band", color: 0, mark: "band", points: [[...last, last[1]], ...band] },
  ];
  saveCharts("forecast", [
    lineChart({ title: `${name}, ${mean.length} steps ahead`, x: { format: label }, series }, 760),
  ]);
}

function run(args: string[]): void {
  const { file, season, ...given } = readArguments(args);
  const history = file.values.slice(0, file.values.findLastIndex(Number.isFinite) + 1);
  const gaps = history.filter(Number.isNaN).length;
  const span = file.hasTimes ? `from ${file.label(0)} to ${file.label(history.length - 1)}` : "in the file's order";
  console.log(`Read ${history.length - gaps} values of ${file.name} ${span}, with ${gaps} gaps.`);
  const hasCovariates = file.covariates[0].length > 0;
  const future = file.values.length - history.length;
  if (hasCovariates && future < (given.steps ?? 1)) {
    throw new Error(
      `the file ends in ${future} rows with covariates and no value; expected one for each step to forecast`,
    );
  }
  const rowsUpTo = (end: number): number[][] | undefined => (hasCovariates ? file.covariates.slice(0, end) : undefined);
  const known = rowsUpTo(history.length);

  // The library's part.
  const model = new ConvexAutoregressive({ loss: "squared", season });
  withProgress("Fitting", (onProgress) => model.fit([history], { covariates: known && [known], onProgress }));
  const { season: found = 1, status, covers } = model.report;
  const usual = Math.min(Math.max(2 * found, MIN_STEPS), Math.ceil(history.length / 4));
  const steps = given.steps ?? (hasCovariates ? future : usual);
  const forecast = model.forecast(history, steps, { covariates: rowsUpTo(history.length + steps) });

  console.log(
    `${found > 1 ? `A season of ${found}` : "No season"}. The status is "${status}", which covers ${covers}.`,
  );
  const short = (value: number): number => Number(value.toPrecision(6));
  const { mean, quantiles } = forecast;
  const rows = Array.from(mean, (value, step) => [
    file.label(history.length + step),
    ...[value, quantiles.get(0, step), quantiles.get(1, step)].map(short),
  ]);
  const table = [["time", "forecast", "10%", "90%"], ...rows];
  for (const row of table.slice(0, PRINTED_STEPS + 1))
    console.log(row.map((cell) => String(cell).padStart(17)).join(""));

  // The backtest leaves at least half of the history to fit to.
  const origins = Math.min(BACKTEST_ORIGINS, Math.floor(history.length / 2 / steps));
  if (origins > 0 && history.length >= 2 * MIN_STEPS) {
    const { mae, coverage } = withProgress("Backtesting", (onProgress) =>
      model.backtest(history, { steps, origins, refit: false, covariates: known, onProgress }),
    );
    const errors = `a mean absolute error of ${Number(mae.toPrecision(3))}, with ${Math.round(100 * coverage)}% of the values in the band`;
    console.log(`Forecasts of the last ${origins * steps} values had ${errors}.`);
  }
  writeOutput("forecast.csv", `${table.map((row) => row.join(",")).join("\n")}\n`);
  draw(file, history, forecast);
}

export default function main(args: string[]): void {
  try {
    run(args);
  } catch (error) {
    console.error(`forecast: ${(error as Error).message}`);
    process.exitCode = 1;
  }
}
