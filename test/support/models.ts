/** One small case of each kind of model, for the tests of what all models promise. */
import {
  ConvexAutoregressive,
  ConvexReluClassifier,
  ConvexReluNet,
  GroupLasso,
  IcnnClassifier,
  IcnnMultiLabel,
  IcnnRegressor,
  MlpClassifier,
  randn,
} from "convexnet";

const X = randn([24, 3], { seed: 1 }).toArray();
const values = X.map(([a, b, c]) => a * a + b + Math.sin(c));
const labels = X.map(([a, b]) => (a > 0 ? "right" : b > 0 ? "up" : "down"));
const tags = X.map(([a, b]) => [Number(a > 0), Number(a + b > 0)]);
const bits = X.map(([a, b]) => Number(a > b));

const POINTS = [
  [0.5, -1, 0.25],
  [-1.5, 0.75, 2],
];
const training = { hidden: [5, 4], epochs: 3, batchSize: 8, learningRate: 0.01, seed: 1 };
const ofLabels = { predict: [POINTS], predictSoft: [POINTS], energy: [POINTS[0]] };
const ofSequences = {
  predict: [[[0, 1, 1, 0, 1]]],
  logLikelihood: [[[0, 1, 1, 0, 1], [1]]],
  sample: [{ count: 2, length: 6, prefix: [1], seed: 1 }],
  forecast: [[0, 1, 1], 2, { levels: [0.1, 0.9] }],
};
const convex = { gates: 4, beta: 0.01, epochs: 5, seed: 1 };

/** `data` has the arguments of `fit`, and `calls` those of the fitted model's methods. A slow case is not swept for bad input. */
export const MODEL_CASES = [
  { name: "icnn-classifier", Model: IcnnClassifier, options: training, data: [X, labels], calls: ofLabels },
  {
    name: "icnn-classifier-partial",
    Model: IcnnClassifier,
    options: { ...training, convexIn: "y" },
    data: [X, bits],
    calls: ofLabels,
  },
  {
    name: "icnn-classifier-images",
    Model: IcnnClassifier,
    options: {
      ...training,
      image: [3, 1, 1],
      convolutions: [
        { filters: 2, size: 2, padding: 1 },
        { filters: 2, size: 1, pool: 2 },
      ],
    },
    isSlow: true,
    data: [X, labels],
    calls: ofLabels,
  },
  {
    name: "icnn-regressor",
    Model: IcnnRegressor,
    options: { ...training, convexInputs: [1, 0], increasing: [1] },
    data: [X, values],
    calls: { predict: [POINTS], energy: [[0.5]], best: [{ given: [0.5], domain: { lower: -1, upper: 1 } }] },
  },
  { name: "icnn-multi-label", Model: IcnnMultiLabel, options: training, data: [X, tags], calls: ofLabels },
  {
    name: "mlp-classifier",
    Model: MlpClassifier,
    options: training,
    data: [X, labels],
    calls: { predict: [POINTS], predictSoft: [POINTS] },
  },
  {
    name: "convex-relu",
    Model: ConvexReluNet,
    options: { ...convex, loss: "squared", form: "exact" },
    data: [X, values],
    calls: { predict: [POINTS], toNetwork: [] },
  },
  {
    name: "convex-relu-hinge",
    Model: ConvexReluNet,
    options: { ...convex, loss: "logistic", form: "hinge" },
    data: [X, bits],
    calls: { predict: [POINTS] },
  },
  {
    name: "convex-relu-classifier",
    Model: ConvexReluClassifier,
    options: convex,
    data: [X, labels],
    calls: { predict: [POINTS], predictSoft: [POINTS] },
  },
  {
    name: "convex-relu-classifier-tuned",
    isSlow: true,
    Model: ConvexReluClassifier,
    options: { gates: 4, epochs: 2, form: "relaxed" },
    data: [X, labels],
    calls: { predict: [POINTS], predictSoft: [POINTS] },
  },
  {
    name: "autoregressive",
    Model: ConvexAutoregressive,
    options: { ...convex, window: { width: 4, size: 3 } },
    data: [[bits.slice(0, 16), bits.slice(16)]],
    calls: ofSequences,
  },
  {
    name: "autoregressive-positions",
    Model: ConvexAutoregressive,
    options: { ...convex, window: 2, positions: true, hidden: [3] },
    data: [[0, 3, 6, 9, 12, 15, 18].map((first) => bits.slice(first, first + 6))],
    calls: { ...ofSequences, predict: [[bits.slice(1, 7)]], logLikelihood: [[bits.slice(1, 7)]] },
  },
  {
    name: "group-lasso",
    Model: GroupLasso,
    options: { seed: 1 },
    hasOneOptimum: true,
    data: [X, values],
    calls: { predict: [POINTS] },
  },
  {
    name: "autoregressive-series",
    Model: ConvexAutoregressive,
    options: { window: 2, loss: "squared", form: "nonconvex", epochs: 3 },
    data: [[values]],
    calls: ofSequences,
  },
];

/** A result as plain data, in which an Icnn is its weights. */
export function plain(result) {
  if (typeof result !== "object" || result === null) return result;
  if (result.weights instanceof Function) return plain(result.weights());
  if (result.toArray) return result.toArray();
  if (Array.isArray(result) || ArrayBuffer.isView(result)) return Array.from(result, plain);
  return Object.fromEntries(Object.entries(result).map(([key, value]) => [key, plain(value)]));
}

/** All that a user can learn from a model by the calls of its case. */
export function behaviour(model, calls) {
  return plain(Object.fromEntries(Object.entries(calls).map(([method, args]) => [method, model[method](...args)])));
}
