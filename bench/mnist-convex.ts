/**
 * `npx ts-node bench/mnist-convex.ts [exact] [relaxed] [classifier]` times whole fits of the convex networks on MNIST's
 * 784 columns, with two threads. All three take about four minutes.
 */
import { ConvexReluClassifier, ConvexReluNet, type ConvexReluReport, configure } from "convexnet";
import { loadMnist } from "../examples/support/mnist.js";

function describe({ status, objective, lowerBound, neurons }: ConvexReluReport, start: number): string {
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  return `${seconds} s, ${status}, gap ${(1 - lowerBound / objective).toExponential(1)}, ${neurons} neurons`;
}

function oddOrEven(form: "exact" | "relaxed", rows: number): string {
  const { images, labels } = loadMnist("train", 0, rows);
  const isOdd = labels.map((label) => label % 2);
  const start = performance.now();
  return `${rows} digits, odd or even: ${describe(new ConvexReluNet({ form }).fit(images, isOdd).report, start)}`;
}

function tenClasses(): string {
  const [train, test] = [loadMnist("train"), loadMnist("test")];
  const start = performance.now();
  const classifier = new ConvexReluClassifier().fit(train.images, train.labels);
  const fit = describe(classifier.report, start);
  const errors = classifier.predict(test.images).filter((label, i) => label !== test.labels[i]).length;
  return `60000 digits: ${fit}, ${((100 * errors) / test.labels.length).toFixed(2)}% test error`;
}

const FITS = {
  exact: () => oddOrEven("exact", 2000),
  relaxed: () => oddOrEven("relaxed", 60_000),
  classifier: tenClasses,
};

configure({ threads: 2 });
const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !(name in FITS));
if (unknown !== undefined)
  throw new RangeError(`there is no fit "${unknown}"; expected ${Object.keys(FITS).join(", ")}`);
for (const [name, run] of Object.entries(FITS)) {
  if (wanted.length === 0 || wanted.includes(name)) console.log(`${name}, ${run()}`);
}
