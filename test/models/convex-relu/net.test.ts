import { ConvexReluNet, Program } from "convexnet";
import { meanLoss } from "../../../conformance/proximal-answer.js";
import { networkOutput, regressionData, rootMeanSquare } from "../../support/regression.js";

const QUICK = { gates: 36, epochs: 100, beta: 1e-3 };
const { X, y } = regressionData(1, 400, 3, "squared", 0.05);
/** Columns in units far apart, and a constant one. */
const RAW = X.map(([a, b, c]) => [1e-4 * a, 5e6 + 1e3 * b, c, 42]);
const TARGETS = y.map((value) => 3e5 + 200 * value);

test.each([
  { form: "exact" },
  { form: "relaxed" },
  { form: "hinge" },
  { form: "nonconvex", epochs: 400 },
  { form: "relaxed", solver: "minibatch", batchSize: 100, epochs: 40 },
  { form: "hinge", solver: "minibatch", batchSize: 100, epochs: 40 },
])("%j fits raw columns", (options) => {
  const net = new ConvexReluNet({ ...QUICK, ...options }).fit(RAW.slice(0, 200), TARGETS.slice(0, 200));
  expect(rootMeanSquare(net.predict(RAW.slice(200)), TARGETS.slice(200))).toBeLessThan(200 * 0.15);
  const { status, objective, lowerBound } = net.report;
  expect(status).toBe(options.form === "nonconvex" || options.solver ? "iterationLimit" : "optimal");
  expect(lowerBound).toBeLessThanOrEqual(objective);
});

test.each(["squared", "logistic"])("the %s loss: toNetwork is the model, in the caller's units", (loss) => {
  const targets = loss === "squared" ? TARGETS : y.map((value) => Number(value > 0));
  const net = new ConvexReluNet({ ...QUICK, loss }).fit(RAW.slice(0, 100), targets.slice(0, 100));
  const network = net.toNetwork();
  const outputs = RAW.map((x) => networkOutput(network, x));
  const expected = loss === "squared" ? outputs : outputs.map((logit) => 1 / (1 + Math.exp(-logit)));
  expect(rootMeanSquare(net.predict(RAW), expected)).toBeLessThan(1e-7);
  expect(network.U.shape).toEqual([net.report.neurons, 4]);
});

test.each(["exact", "nonconvex"])("the %s form reports its network's weight-decay objective", (form) => {
  // Columns of ±1 in equal numbers are standardised already.
  const signs = Array.from({ length: 16 }, (_, i) => [1, 2, 4].map((bit) => (i & bit ? 1 : -1)));
  const data = { X: signs, y: signs.map(([a, b], i) => Number(a * b > 0 || i === 1)), loss: "logistic", beta: 0.01 };
  const net = new ConvexReluNet({ ...QUICK, form, loss: data.loss, beta: data.beta }).fit(data.X, data.y);
  const network = net.toNetwork();
  const squares = [...network.U.data, ...network.bias, ...network.alpha].reduce((sum, value) => sum + value * value, 0);
  const objective =
    meanLoss(
      data,
      signs.map((x) => networkOutput(network, x)),
    ) +
    (data.beta / 2) * squares;
  expect(net.report.objective / objective).toBeCloseTo(1, 8);
});

test("refined gates beat sampled ones, and match the best of ten runs on the non-convex problem", () => {
  const data = regressionData(2, 60, 4, "squared");
  const objectiveOf = (options) =>
    new ConvexReluNet({ gates: 40, beta: 0.003, ...options }).fit(data.X, data.y).report.objective;
  const refined = objectiveOf({});
  const runs = Array.from({ length: 10 }, (_, seed) => objectiveOf({ form: "nonconvex", seed, epochs: 500 }));
  expect(refined).toBeLessThan(1.02 * Math.min(...runs));
  expect(refined).toBeLessThan(0.9 * objectiveOf({ refine: false }));
});

test.each(["relaxed", "hinge"])("mini-batches near the %s form's certified optimum, with a valid bound", (form) => {
  const reportOf = (options) =>
    new ConvexReluNet({ form, gates: 8, refine: false, beta: 0.01, ...options }).fit(X, y).report;
  const [full, batches] = [reportOf({}), reportOf({ solver: "minibatch", batchSize: 100, epochs: 200 })];
  expect(batches.objective).toBeGreaterThanOrEqual(full.lowerBound);
  expect(batches.objective).toBeLessThan(1.02 * full.objective);
  expect(batches.lowerBound).toBeLessThanOrEqual(full.objective);
  expect(batches.lowerBound).toBeGreaterThan(0.3 * full.objective);
});

test.each(["exact", "relaxed", "hinge"])(
  "the %s form: a fit that is cut short says so, and a warm start goes on from it",
  (form) => {
    const options = { form, gates: 10, refine: false, beta: 1e-3, iterationLimit: 4 };
    const net = new ConvexReluNet(options).fit(X, y);
    const short = net.report;
    expect(short.status).toBe("iterationLimit");
    expect(net.fit(X, y, { warmStart: true }).report.objective).toBeLessThan(short.objective);
  },
);

test("progress shows the gap closing", () => {
  const gaps = [];
  new ConvexReluNet({ gates: 10, refine: false }).fit(X, y, {
    onProgress: ({ gap }) => gap !== undefined && gaps.push(gap),
  });
  expect(gaps).toEqual(gaps.toSorted((a, b) => b - a));
  expect([gaps[0] > 0.5, gaps.at(-1) <= 1e-6]).toEqual([true, true]);
});

test.each(["exact", "relaxed", "hinge", "nonconvex"])(
  "the %s form takes one row, and a penalty that leaves nothing",
  (form) => {
    const options = { form, gates: 4, epochs: 60, beta: 1e-3 };
    expect(new ConvexReluNet(options).fit([[1, 2]], [7]).predict([[1, 2]])[0]).toBeCloseTo(7, 3);
    const empty = new ConvexReluNet({ ...options, beta: 100 }).fit([[0], [1]], [1, 3]);
    expect(empty.predict([[5]])[0]).toBeCloseTo(2, 3);
  },
);

test("a program finds the highest point of the network", () => {
  const net = new ConvexReluNet({ ...QUICK, gates: 8, linear: true }).fit(X.slice(0, 100), y.slice(0, 100));
  const plan = new Program();
  const first = plan.variable({ lower: -2, upper: 2 });
  plan.maximize(net.at([first, 0.5, -1]));
  const result = plan.solve();
  const grid = net.predict(Array.from({ length: 401 }, (_, i) => [i / 100 - 2, 0.5, -1]));
  expect(result.objective).toBeCloseTo(net.predict([[result.value(first), 0.5, -1]])[0], 6);
  expect(result.objective).toBeGreaterThan(Math.max(...grid) - 1e-3);
});

test("what cannot work is refused", () => {
  expect(() => new ConvexReluNet({ solver: "minibatch" })).toThrow(/options.solver is "minibatch"/);
  expect(() => new ConvexReluNet({ loss: "logistic" }).fit([[1], [2]], [1, -1])).toThrow(
    /y\[1\] is -1; expected 0 or 1/,
  );
  const gated = new ConvexReluNet({ form: "relaxed", refine: false, gates: 2 }).fit(X, y);
  expect(() => gated.toNetwork()).toThrow(/predicts through its gates/);
  expect(() => gated.at([1, 2, 3])).toThrow(/^at: the relaxed form/);
  expect(() => new ConvexReluNet({ columnWeights: [1, 1] }).fit(X, y)).toThrow(/options.columnWeights has 2/);
});
