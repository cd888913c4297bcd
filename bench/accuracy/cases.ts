/** The tables of the reference sets, whole and as small samples, with and without useless columns. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { randn } from "convexnet";

export type Score = "r2" | "logLoss";

export interface Split {
  X: number[][];
  y: number[];
  testX: number[][];
  testY: number[];
}

export interface Case {
  /** Such as `concrete 60+20`: the table, the training rows, and the columns of noise. */
  name: string;
  score: Score;
  splits(): Split[];
  /** The peers' scores, where the reference set has them. */
  peers?: Record<string, number>;
}

const SAMPLE_ROWS = [60, 150, 300];
const NOISE_COLUMNS = [0, 20];
const [MIN_TEST_ROWS, MAX_TEST_ROWS] = [100, 1000];
const FOLDS = 3;

function readRows(path: string): number[][] {
  const [, ...lines] = gunzipSync(readFileSync(path)).toString().trim().split("\n");
  return lines.map((line) => line.split(",").map(Number));
}

function splitOf(training: number[][], test: number[][]): Split {
  const inputs = (rows: number[][]): number[][] => rows.map((row) => row.slice(0, -1));
  const targets = (rows: number[][]): number[] => rows.map((row) => row[row.length - 1]);
  return { X: inputs(training), y: targets(training), testX: inputs(test), testY: targets(test) };
}

/** Row i is in fold i mod 3, as for the reference set's own scores. */
function folds(rows: number[][]): Split[] {
  const where = (fold: number, isIn: boolean): number[][] => rows.filter((_, i) => (i % FOLDS === fold) === isIn);
  return Array.from({ length: FOLDS }, (_, fold) => splitOf(where(fold, false), where(fold, true)));
}

function sample(rows: number[][], count: number, noise: number, draw: number): Split {
  const seed = 1000 * draw + count + noise;
  const keys = randn([rows.length], { seed }).data;
  const order = [...rows.keys()].sort((a, b) => keys[a] - keys[b]).slice(0, count + MAX_TEST_ROWS);
  const useless = randn([order.length, noise], { seed: -seed }).toArray<number[][]>();
  const drawn = order.map((row, i) => [...useless[i], ...rows[row]]);
  return splitOf(drawn.slice(0, count), drawn.slice(count));
}

/** Every case. Each `draw` has other samples, and marks their names, as in `concrete 60+20 #1`, unless it is 0. */
export function casesOf(dataFolder: string, draw = 0): Case[] {
  const folder = join(dataFolder, "tables");
  const entries: { file: string; score: Score }[] = JSON.parse(readFileSync(join(folder, "peers.json"), "utf8"));
  return entries.flatMap(({ file, score, ...peers }) => {
    const [table, rows] = [file.replace(".csv.gz", ""), readRows(join(folder, file))];
    const samples = SAMPLE_ROWS.filter((count) => count + MIN_TEST_ROWS <= rows.length).flatMap((count) =>
      NOISE_COLUMNS.map((noise) => ({
        name: `${table} ${count}+${noise}${draw > 0 ? ` #${draw}` : ""}`,
        score,
        splits: () => [sample(rows, count, noise, draw)],
      })),
    );
    return [...samples, { name: `${table} whole`, score, splits: () => folds(rows), peers }];
  });
}
