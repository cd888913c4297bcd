import { ConvexReluClassifier, ConvexReluNet } from "convexnet";
import { networkOutput, regressionData, rootMeanSquare } from "../../support/regression.js";

const QUICK = { gates: 12, epochs: 100, beta: 1e-3 };
const FORMS = ["exact", "relaxed", "hinge", "nonconvex"];
const all = regressionData(1, 300, 3, "squared", 0.05);
const [X, y, testX, testY] = [all.X.slice(0, 120), all.y.slice(0, 120), all.X.slice(120), all.y.slice(120)];
const withColumn = (rows, cell) => rows.map((x, i) => [...x, cell(i)]);

test.each([true, false])("refine: %s: a column that is constant, or is but for rounding, is ignored", (refine) => {
  for (const cell of [() => 0.3, (i) => (i % 2 === 0 ? 0.3 : 0.1 + 0.2)]) {
    const net = new ConvexReluNet({ ...QUICK, form: "relaxed", refine }).fit(withColumn(X, cell), y);
    const at = (value) => net.predict(withColumn(testX, () => value));
    expect(at(Math.fround(0.3))).toEqual(at(0.3));
    expect(at(50)).toEqual(at(0.3));
  }
  const exact = new ConvexReluNet({ ...QUICK, refine }).fit(
    withColumn(X, () => 0.3),
    y,
  );
  expect(networkOutput(exact.toNetwork(), [...testX[0], 50])).toBeCloseTo(exact.predict([[...testX[0], 0.3]])[0], 10);
});

test.each(FORMS)("the %s form: a warm start recovers from a moved column, and from equal targets", (form) => {
  const options = { ...QUICK, form, epochs: form === "nonconvex" ? 400 : 100 };
  const move = (rows) => rows.map(([a, ...rest]) => [a + 20, ...rest]);
  const moved = new ConvexReluNet(options).fit(X, y).fit(move(X), y, { warmStart: true });
  // Another start may end in another local minimum, so the measure is the error of the best constant.
  const poor = 0.3 * rootMeanSquare(testY, Array(180).fill(testY.reduce((sum, value) => sum + value) / 180));
  expect(rootMeanSquare(moved.predict(move(testX)), testY)).toBeLessThan(poor);
  const flat = new ConvexReluNet(options).fit(X, Array(120).fill(0)).fit(X, y, { warmStart: true });
  expect(rootMeanSquare(flat.predict(testX), testY)).toBeLessThan(poor);
});

test("gates that were fitted to one class give way to better ones", () => {
  const labels = y.map((value) => Number(value > 0));
  const options = { ...QUICK, form: "relaxed", loss: "logistic" };
  const warm = new ConvexReluNet(options).fit(X, Array(120).fill(0)).fit(X, labels, { warmStart: true });
  expect(warm.report.objective).toBeLessThan(1.05 * new ConvexReluNet(options).fit(X, labels).report.objective);
});

test("a −999 among the inputs or the targets is named, and the rest is fitted well", () => {
  const net = new ConvexReluNet(QUICK).fit(X.with(7, [-999, ...X[7].slice(1)]), y.with(30, -999));
  expect(net.report).toMatchObject({ strays: [{ column: 0, value: -999 }], strayRows: [30] });
  expect(rootMeanSquare(net.predict(testX), testY)).toBeLessThan(0.25);
});

test.each(FORMS.slice(0, 3))("the %s form: timeLimitMs: 0 keeps the refined network", (form) => {
  const net = new ConvexReluNet({ ...QUICK, form, timeLimitMs: 0 }).fit(X, y);
  expect(net.report.status).toBe("timeLimit");
  expect(rootMeanSquare(net.predict(testX), testY)).toBeLessThan(0.2);
});

test.each([
  [ConvexReluNet, y],
  [ConvexReluClassifier, y.map((value) => (value < -0.6 ? "low" : value < 0 ? "middle" : "high"))],
])("%p: a whole-number weight counts as so many rows", (Model, targets) => {
  const counts = X.map((_, i) => i % 3);
  const repeated = (items) => items.flatMap((item, i) => Array(counts[i]).fill(item));
  const options = { gates: 6, refine: false, beta: 0.01, linear: true };
  const weighted = new Model(options).fit(X, targets, { sampleWeights: counts.map((count) => 7 * count) });
  const plain = new Model(options).fit(repeated(X), repeated(targets));
  expect(weighted.report.objective / plain.report.objective).toBeCloseTo(1, 5);
  expect(() => plain.fit(X, targets, { sampleWeights: counts.with(4, -1) })).toThrow(/sampleWeights\[4\] is -1/);
});

test("a tuned fit heeds the weights", () => {
  const sampleWeights = X.map((_, i) => (i % 3 === 0 ? 1e-4 : 1));
  const spoilt = y.map((value, i) => (i % 3 === 0 ? -value : value));
  const net = new ConvexReluNet({ epochs: 100 }).fit(X, spoilt, { sampleWeights });
  expect(rootMeanSquare(net.predict(testX), testY)).toBeLessThan(0.15);
});
