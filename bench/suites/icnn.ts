/**
 * No other JavaScript library has input-convex networks. The peer is tfjs on an ordinary network with the same hidden
 * layers, for the same number of steps, which is less work than an ICNN's. Exact predictions have a baseline instead.
 */
import * as tf from "@tensorflow/tfjs-core";
import * as cn from "convexnet";
import { loadMnist } from "../../examples/support/mnist.js";
import { compare, type Row, timeOnce, within } from "../harness.js";
import { startTfjs, TFJS, toTfjs } from "../peers/tfjs.js";
import { type Loss, TfjsNetwork } from "../peers/tfjs-network.js";

interface Job {
  name: string;
  X: cn.Tensor;
  labels: number[];
  classes: number;
  options: { hidden: number[]; epochs: number; batchSize: number };
}

const ORDINARY = `${TFJS}, an ordinary network`;
const MINIMIZED_ROWS = 200;

function table(): Job {
  const X = cn.randn([640, 8]);
  const labels = X.toArray<number[][]>().map(([a, b, c]) => Number(a > b) + Number(c * c > 0.5));
  return { name: "640×8", X, labels, classes: 3, options: { hidden: [64, 64], epochs: 10, batchSize: 32 } };
}

function digits(count: number): Job {
  const { images, labels } = loadMnist("train", 0, count);
  const options = { hidden: [600, 200], epochs: 1, batchSize: 100 };
  return { name: `${count} digits`, X: cn.div(images, 255), labels: [...labels], classes: 10, options };
}

function describe({ name, options }: Job): string {
  return `${name}, ${options.hidden.join("-")}`;
}

function oneHot({ labels, classes }: Job): cn.Tensor {
  return cn.tensor(labels.map((label) => Array.from({ length: classes }, (_, k) => Number(k === label))));
}

/** The first and the last loss of a fit. */
function lossesOf(run: (options: { onProgress: (progress: cn.FitProgress) => void }) => unknown): number[] {
  const losses: number[] = [];
  run({ onProgress: ({ loss }) => losses.push(loss) });
  return [losses[0], losses[losses.length - 1]];
}

/** The losses differ in kind, so two fits agree if both have lowered theirs. */
function bothLearn(...fits: number[][]): boolean {
  return fits.every(([first, last]) => last < first);
}

/** `MlpClassifier`'s steps, as a user writes them. */
function usersLoop(job: Job): number[] {
  const { X, classes, options } = job;
  const widths = [X.shape[1], ...options.hidden, classes];
  const layers = widths.slice(1).map((width, i) => ({
    W: cn.mul(cn.randn([widths[i], width], { seed: i }), widths[i] ** -0.5),
    b: cn.zeros([width]),
  }));
  const truth = oneHot(job);
  const lossAndGradient = cn.valueAndGrad((list: typeof layers, start: number) => {
    const batchOf = (rows: cn.Tensor): cn.Tensor => cn.slice(rows, [start], [start + options.batchSize]);
    const logits = list.reduce((z, { W, b }, i) => cn.add(cn.matmul(i === 0 ? z : cn.relu(z), W), b), batchOf(X));
    return cn.mean(cn.sub(cn.logSumExp(logits, 1), cn.sum(cn.mul(logits, batchOf(truth)), 1)));
  });
  const optimizer = cn.adam(layers, { learningRate: 0.002 });
  const losses = Array.from({ length: (options.epochs * X.shape[0]) / options.batchSize }, (_, step) => {
    const { value, grad } = lossAndGradient(layers, (step * options.batchSize) % X.shape[0]);
    optimizer.step(grad);
    return value.item();
  });
  return [losses[0], losses[losses.length - 1]];
}

async function* models(job: Job): AsyncIterable<Row> {
  const { X, labels, options } = job;
  const input = describe(job);
  const tags = oneHot(job);
  const energy = cn.sum(cn.square(X), 1);
  const targets = cn.div(energy, cn.mean(energy));
  const theirX = toTfjs(X);
  const theirNetwork = (outputs: number): TfjsNetwork => new TfjsNetwork([X.shape[1], ...options.hidden, outputs]);
  const theirFit = (wanted: cn.Tensor, loss: Loss) => (): number[] =>
    theirNetwork(wanted.shape[1]).fit(theirX, toTfjs(wanted), loss, options.epochs, options.batchSize);
  const fitRow = (name: string, run: Parameters<typeof lossesOf>[0], peers: Record<string, () => number[]>) =>
    compare({ feature: `${name}.fit`, input, ours: () => lossesOf(run), peers, agree: bothLearn });

  const [mlp, classifier] = [new cn.MlpClassifier(options), new cn.IcnnClassifier(options)];
  const [regressor, tagger] = [new cn.IcnnRegressor(options), new cn.IcnnMultiLabel(options)];
  const softmax = theirFit(tags, tf.losses.softmaxCrossEntropy);
  yield await fitRow("MlpClassifier", (extra) => mlp.fit(X, labels, extra), { [TFJS]: softmax });
  yield await fitRow("MlpClassifier", (extra) => mlp.fit(X, labels, extra), { "a user's loop": () => usersLoop(job) });
  yield await fitRow("IcnnClassifier", (extra) => classifier.fit(X, labels, extra), { [ORDINARY]: softmax });
  yield await fitRow("IcnnRegressor", (extra) => regressor.fit(X, targets, extra), {
    [ORDINARY]: theirFit(cn.reshape(targets, [-1, 1]), tf.losses.meanSquaredError),
  });
  yield await fitRow("IcnnMultiLabel", (extra) => tagger.fit(X, tags, extra), {
    [ORDINARY]: theirFit(tags, tf.losses.sigmoidCrossEntropy),
  });

  // The weights differ, so these agree if they give as many numbers.
  const forwardRow = (feature: string, ours: () => ArrayLike<number>, peer: string, network: TfjsNetwork) =>
    compare({
      feature,
      input,
      ours,
      peers: { [peer]: () => network.predict(theirX) },
      agree: (a, b) => a.length === b.length,
    });
  yield await forwardRow("MlpClassifier.predictSoft", () => mlp.predictSoft(X).data, TFJS, theirNetwork(job.classes));
  yield await forwardRow("IcnnRegressor.predict", () => regressor.predict(X), ORDINARY, theirNetwork(1));

  const rows = cn.slice(X, [0], [MINIMIZED_ROWS]).toArray<number[][]>();
  const exact = [
    ["IcnnClassifier", classifier, "simplex"],
    ["IcnnMultiLabel", tagger, { lower: 0, upper: 1 }],
  ] as const;
  for (const [name, model, domain] of exact) {
    yield await compare<ArrayLike<number>>({
      feature: `${name}.predictSoft`,
      input: `${MINIMIZED_ROWS} of ${input}`,
      ours: () => model.predictSoft(rows).data,
      peers: {
        "energy(x).minimize, row by row": () => rows.flatMap((x) => [...model.energy(x).minimize({ domain }).y]),
      },
      agree: within(1e-6),
    });
  }
}

/** The regressor's defaults on a quadratic whose columns span seven orders of magnitude. */
async function quadratic(): Promise<Row> {
  const units = [1e-3, 1e-2, 0.1, 1, 10, 100, 1e3, 1e4];
  const mixing = cn.randn([8, 8], { seed: 1 });
  const [train, test] = [2, 3].map((seed) => {
    const points = cn.randn([4000, 8], { seed });
    return { X: cn.mul(points, units), points, t: cn.sum(cn.square(cn.matmul(points, mixing)), 1) };
  });
  const model = new cn.IcnnRegressor();
  const ours = await timeOnce(() => model.fit(train.X, train.t));
  const squares = (guess: cn.TensorLike): number => cn.sum(cn.square(cn.sub(test.t, guess))).item();
  const rSquared = 1 - squares(model.predict(test.X)) / squares(cn.mean(test.t));
  const [X, t] = [train.points, cn.reshape(cn.div(train.t, 64), [-1, 1])].map(toTfjs);
  const part = await timeOnce(() => new TfjsNetwork([8, 64, 64, 1]).fit(X, t, tf.losses.meanSquaredError, 9, 50));
  const note = `test R² ${rSquared.toFixed(5)}; the peer's time is 25 times that of 4% of the steps`;
  const theirs = 25 * part.ms;
  return {
    feature: "IcnnRegressor.fit, defaults",
    input: "4000×8",
    ours: ours.ms,
    peer: ORDINARY,
    theirs,
    ratio: theirs / ours.ms,
    note,
  };
}

function twoThreads(job: Job): Promise<Row> {
  const on = (threads: number) => (): number[] => {
    cn.configure({ threads });
    return lossesOf((extra) => new cn.IcnnClassifier(job.options).fit(job.X, job.labels, extra));
  };
  const peers = { "one thread": on(1) };
  return compare({
    feature: "IcnnClassifier.fit, two threads",
    input: describe(job),
    ours: on(2),
    peers,
    agree: within(0),
  });
}

export default async function* suite(): AsyncIterable<Row> {
  await startTfjs();
  yield* models(table());
  yield* models(digits(3000));
  yield await quadratic();
  yield await twoThreads(digits(5000));
}
