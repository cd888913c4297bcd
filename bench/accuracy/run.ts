/**
 * `npm run bench:accuracy -- MODEL [--only REGEX] [--options JSON] [--draw N] [--data FOLDER] [--python PATH]
 * [--cache FILE]` scores a model on real tables beside scikit-learn's: by R², or by log loss if it has classes.
 */
import { parseArgs } from "node:util";
import * as cn from "convexnet";
import { type Case, casesOf, type Split } from "./cases.js";
import { peerScores } from "./peers.js";

interface TableModel {
  fit(X: number[][], y: number[]): TableModel;
  predict(X: number[][]): ArrayLike<number>;
  predictSoft?(X: number[][]): cn.Tensor;
  classes?: number[];
}

const LEAST_PROBABILITY = 1e-6;

function mean(values: number[]): number {
  return values.reduce((total, value) => total + value, 0) / values.length;
}

/** The squared error of each test row, or −log p of its class. */
function rowLosses(model: TableModel, { X, y, testX, testY }: Split): number[] {
  model.fit(X, y);
  if (model.predictSoft === undefined) return Array.from(model.predict(testX), (value, i) => (value - testY[i]) ** 2);
  const [rows, classes = []] = [model.predictSoft(testX).toArray<number[][]>(), model.classes];
  return rows.map((row, i) => -Math.log(Math.max(row[classes.indexOf(testY[i])] ?? 0, LEAST_PROBABILITY)));
}

function scoreOf(model: TableModel, { score }: Case, splits: Split[]): number {
  const loss = mean(splits.flatMap((split) => rowLosses(model, split)));
  if (score === "logLoss") return loss;
  const targets = splits.flatMap(({ testY }) => testY);
  const center = mean(targets);
  return 1 - loss / mean(targets.map((target) => (target - center) ** 2));
}

function main(): void {
  const text = (fallback: string) => ({ type: "string", default: fallback }) as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      only: text(""),
      options: text("{}"),
      draw: text("0"),
      data: text("../shared/data"),
      python: text("python3"),
      cache: text("out/accuracy-peers.json"),
    },
  });
  cn.configure({ threads: 1 });
  const Model = (cn as unknown as Record<string, new (options: object) => TableModel>)[positionals[0]];
  if (Model === undefined) throw new Error("name a model, such as IcnnRegressor or MlpClassifier");
  const model = new Model(JSON.parse(values.options));
  const [score, sign] = model.predictSoft ? ["logLoss", -1] : ["r2", 1];
  const cases = casesOf(values.data, Number(values.draw)).filter(
    (given) => given.score === score && new RegExp(values.only).test(given.name),
  );
  const peers = peerScores(cases, values.python, values.cache);

  const print = (name: string, cells: (number | string)[]): void => {
    const format = (cell: number | string): string => (typeof cell === "string" ? cell : cell.toFixed(3)).padStart(12);
    console.log(name.padEnd(26) + cells.map(format).join(""));
  };
  print(score, ["convexnet", "linear", "best peer", "over linear", "over best", "s a fit"]);
  const lines = cases.map((given) => {
    const splits = given.splits();
    const start = performance.now();
    const ours = scoreOf(model, given, splits);
    const seconds = (performance.now() - start) / 1000 / splits.length;
    const { linear } = peers[given.name];
    const best = sign * Math.max(...Object.values(peers[given.name]).map((value) => sign * value));
    const line = [ours, linear, best, sign * (ours - linear), sign * (ours - best), seconds];
    print(given.name, line);
    return line;
  });
  const columns = lines[0].map((_, j) => lines.map((line) => line[j]));
  print("mean", columns.map(mean));
  print("worst", ["", "", "", Math.min(...columns[3]), Math.min(...columns[4]), Math.max(...columns[5])]);
}

main();
