/**
 * `npm run bench:forecasting -- [single] [m3] [m4] [vic-elec] [--data FOLDER] [--rscript PATH] [--cache FILE]` scores the
 * forecaster on real series, with the season given and nothing else set. `single` needs R with forecast and jsonlite.
 */
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { gunzipSync } from "node:zlib";
import { type BacktestForecast, ConvexAutoregressive, configure } from "convexnet";
import { parse } from "csv-parse/sync";

interface Series {
  name: string;
  season: number;
  steps: number;
  values: number[];
}

const text = (fallback: string) => ({ type: "string", default: fallback }) as const;
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { data: text("../shared/data"), rscript: text("Rscript"), cache: text("out/forecasting-peers.json") },
});

/** One in so many of M3's series that have 60 values to fit to joins the single series. */
const M3_STRIDE = 15;
const [HOURS_TO_FIT, DAYS_TO_TEST] = [731 * 24, 60];

const mean = (values: number[]): number => values.reduce((total, value) => total + value, 0) / values.length;
const meanError = (actual: ArrayLike<number>, forecast: ArrayLike<number>): number =>
  mean(Array.from(actual, (value, step) => Math.abs(value - forecast[step])));

function readRows(name: string): string[][] {
  return parse(gunzipSync(readFileSync(join(options.data, "series", `${name}.csv.gz`))), { relax_column_count: true });
}

function readM3(): Series[] {
  return readRows("m3").map(([name, , season, steps, ...values]) => ({
    name,
    season: +season,
    steps: +steps,
    values: values.map(Number),
  }));
}

/** The 80% band's coverage at the first step, and in each half of the steps. */
function coverageOf(forecasts: BacktestForecast[]): string {
  const share = (isWanted: (step: number, steps: number) => boolean): string => {
    const hits = forecasts.flatMap(({ actual, quantiles }) =>
      Array.from(actual, (value, step) =>
        Number(quantiles.get(0, step) <= value && value <= quantiles.get(1, step)),
      ).filter((_, step) => isWanted(step, actual.length)),
    );
    return `${(100 * mean(hits)).toFixed(0)}%`;
  };
  return `band ${share((step) => step === 0)} first, ${share((step, steps) => step < steps / 2)} near, ${share((step, steps) => step >= steps / 2)} far`;
}

function timed<Result>(job: () => Result): Result & { seconds: number } {
  const start = performance.now();
  return { ...job(), seconds: (performance.now() - start) / 1000 };
}

function oneModelForAll(label: string, all: number[][], season: number, steps: number): void {
  const model = new ConvexAutoregressive({ loss: "squared", season });
  const { smape, forecasts, seconds } = timed(() => model.backtest(all, { steps, origins: 1 }));
  console.log(
    `${label}, ${all.length} series: sMAPE ${smape.toFixed(2)}; ${coverageOf(forecasts)}; ${seconds.toFixed(0)} s`,
  );
}

/** R takes a minute or two, so its answers are kept in a file. */
function seriesWithPeers(): (Series & Record<"ets" | "theta", number[]>)[] {
  if (!existsSync(options.cache)) {
    const sample = readM3().filter(({ values, steps }, i) => values.length - steps >= 60 && i % M3_STRIDE === 0);
    const output = execFileSync(options.rscript, ["bench/peers/forecasts.R"], {
      input: JSON.stringify(sample),
      maxBuffer: 2 ** 26,
    });
    mkdirSync(dirname(options.cache), { recursive: true });
    writeFileSync(options.cache, output);
  }
  return JSON.parse(readFileSync(options.cache, "utf8"));
}

function single(): void {
  const results = seriesWithPeers().map((series) => {
    const { season, steps, values } = series;
    const [first, second] = [0, 1].map((seed) =>
      timed(() => new ConvexAutoregressive({ loss: "squared", season, seed }).backtest(values, { steps, origins: 1 })),
    );
    return {
      ...series,
      ...first,
      isSeedless: first.mae === second.mae,
      seedEffect: Math.abs(second.mae / first.mae - 1),
    };
  });
  const isM3 = ({ name }: Series): boolean => /^N\d+$/.test(name);
  const groups = {
    "R's, seasonal": results.filter((one) => !isM3(one) && one.season > 1),
    "R's, not seasonal": results.filter((one) => !isM3(one) && one.season === 1),
    "from M3": results.filter(isM3),
    all: results,
  };
  for (const [label, group] of Object.entries(groups)) {
    const ratio = (peer: "ets" | "theta"): string =>
      Math.exp(mean(group.map((one) => Math.log(one.mae / meanError(one.forecasts[0].actual, one[peer]))))).toFixed(2);
    const coverage = coverageOf(group.flatMap(({ forecasts }) => forecasts));
    console.log(
      `Single series, ${label} (${group.length}): ${ratio("ets")} of ETS's error, ${ratio("theta")} of Theta's; ${coverage}`,
    );
  }
  const slowest = Math.max(...results.map(({ seconds }) => seconds));
  const effects = results
    .filter(({ isSeedless }) => !isSeedless)
    .map(({ name, seedEffect }) => `${name} ${(100 * seedEffect).toFixed(0)}%`);
  console.log(
    `The slowest took ${slowest.toFixed(2)} s. Another seed changes the error of: ${effects.join(", ") || "none"}`,
  );
}

function vicElec(): void {
  const halves = readRows("vic-elec")
    .slice(1)
    .map((row) => row.slice(2).map(Number));
  const hours = Array.from({ length: HOURS_TO_FIT + 24 * DAYS_TO_TEST }, (_, hour) =>
    halves[2 * hour].map((value, j) => (value + halves[2 * hour + 1][j]) / 2),
  );
  const demand = hours.map((row) => row[2]);
  for (const [label, covariates] of Object.entries({
    "temperature and holidays": hours.map((row) => row.slice(0, 2)),
    "lags alone": undefined,
  })) {
    const model = new ConvexAutoregressive({ loss: "squared", season: 24 });
    const { mae, rmse, forecasts, seconds } = timed(() =>
      model.backtest(demand, { steps: 24, origins: DAYS_TO_TEST, refit: false, covariates }),
    );
    console.log(
      `vic-elec, ${label}: MAE ${mae.toFixed(0)} MW, RMSE ${rmse.toFixed(0)} MW; ${coverageOf(forecasts)}; ${seconds.toFixed(0)} s`,
    );
  }
}

const PARTS: Record<string, () => void> = {
  single,
  m3() {
    const monthly = readM3().filter(({ season }) => season === 12);
    oneModelForAll(
      "M3 monthly",
      monthly.map(({ values }) => values),
      12,
      18,
    );
  },
  m4() {
    const [training, test] = ["train", "test"].map((part) =>
      readRows(`m4-hourly-${part}`).map((row) => row.slice(1).filter(Boolean).map(Number)),
    );
    oneModelForAll(
      "M4 hourly",
      training.map((values, i) => [...values, ...test[i]]),
      24,
      48,
    );
  },
  "vic-elec": vicElec,
};

configure({ threads: 1 });
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  if (!(name in PARTS))
    throw new RangeError(`there is no part "${name}"; expected one of ${Object.keys(PARTS).join(", ")}`);
  PARTS[name]();
}
