/**
 * `npm run bench:likelihoods -- [case…] [--data FOLDER]` fits `positions: true` to the training part of the standard
 * binarised MNIST and of five binary tables, and scores it on the test part. A case may take ten minutes.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { gunzipSync } from "node:zlib";
import { type AutoregressiveOptions, ConvexAutoregressive, engineInfo, type Matrix, mean } from "convexnet";
import { sampledDigits, saveDigitGrid } from "../examples/support/digit-grid.js";
import { type Images, imageRows, PIXELS, SIDE } from "../examples/support/mnist.js";

const { values, positionals } = parseArgs({
  options: { data: { type: "string", default: "../shared/data" } },
  allowPositionals: true,
});

function unzip(file: string): Buffer {
  return gunzipSync(readFileSync(join(values.data, "binary", file)));
}

function digits(part: string): Images {
  const bytes = unzip(`mnist.${part}.bits.gz`);
  const data = new Uint8Array(8 * bytes.length).map((_, i) => (bytes[i >> 3] >> (7 - (i & 7))) & 1);
  return { data, shape: [data.length / PIXELS, PIXELS] };
}

function table(name: string): (part: string) => Matrix {
  const lines = (part: string): string[] => unzip(`${name}.${part}.csv.gz`).toString().trim().split("\n");
  return (part) => lines(part).map((line) => Uint8Array.from(line.split(","), Number));
}

const window = { width: SIDE, size: 84 };
const CASES: Record<string, [read: (part: string) => Matrix, options?: AutoregressiveOptions]> = {
  ...Object.fromEntries(["nltcs", "plants", "jester", "dna", "mushrooms"].map((name) => [name, [table(name)]])),
  mnist: [digits, { window }],
  "mnist-deep": [digits, { window, hidden: [128] }],
};

for (const name of positionals.length > 0 ? positionals : Object.keys(CASES)) {
  if (!(name in CASES)) throw new RangeError(`there is no case "${name}"; expected one of ${Object.keys(CASES)}`);
  const [read, options] = CASES[name];
  const training = read("train");
  const start = performance.now();
  const model = new ConvexAutoregressive({ positions: true, ...options }).fit(training);
  const seconds = (performance.now() - start) / 1000;
  const [valid, test] = ["valid", "test"].map((part) => (-mean(model.logLikelihood(read(part))).item()).toFixed(2));
  const cost = `${seconds.toFixed(0)} s on ${engineInfo().threads} threads, ${process.resourceUsage().maxRSS >> 10} MB at most`;
  console.log(`${name}: ${test} test nats (${valid} validation), ${model.report.status}, ${cost}`);
  if (read !== digits) continue;
  // The test digits are in order of their class.
  const shown = imageRows(digits("test"), 10_000).filter((_, i) => i % 850 === 0);
  saveDigitGrid(name, sampledDigits(model, shown));
}
