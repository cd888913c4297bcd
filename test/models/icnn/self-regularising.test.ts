import { IcnnClassifier, IcnnMultiLabel, IcnnRegressor, loadModel, MlpClassifier, saveModel } from "convexnet";
import { normalRows, rSquared } from "../../support/fitting.js";

const [X, unseen] = [normalRows(60, 10, 1), normalRows(500, 10, 2)];
const noise = normalRows(60, 1, 3).flat();
const signal = ([a, b]) => a - b;
const SMALL = { hidden: [12] };

test("a regressor on few, noisy rows beats a full run by far, and its energy is its prediction", () => {
  const t = X.map((row, i) => signal(row) + noise[i]);
  const options = { ...SMALL, convexInputs: [3, 0, 1, 2], decreasing: [1] };
  const [chosen, full] = [{}, { lambda: 0 }].map((more) => new IcnnRegressor({ ...options, ...more }).fit(X, t));
  const [ofChosen, ofFull] = [chosen, full].map((model) => rSquared(model.predict(unseen), unseen.map(signal)));
  expect(ofChosen).toBeGreaterThan(Math.max(0.8, ofFull + 0.3));
  expect(chosen.report).toMatchObject({ heldOutRows: 60, heldOutLoss: expect.closeTo(0.35, 0) });
  expect(chosen.report.linearShare).toBeGreaterThan(0.5);
  expect(full.report).toMatchObject({ heldOutRows: 0, epochs: 1000, lasso: 0, linearShare: 0 });

  const [row] = unseen;
  const copy = loadModel(saveModel(chosen));
  expect(copy.energy(row.slice(4)).value([[row[3], ...row.slice(0, 3)]])[0]).toBeCloseTo(chosen.predict([row])[0], 10);
  expect(copy.report).toEqual(chosen.report);
});

test("on labels that are pure noise, the probabilities stay near a half", () => {
  const labels = noise.map((value) => Number(value > 0));
  const probabilities = new MlpClassifier(SMALL).fit(X, labels).predictSoft(unseen).toArray();
  const logLoss = -probabilities.reduce((total, [p, q]) => total + Math.log(p * q) / 2, 0) / unseen.length;
  expect(logLoss).toBeLessThan(Math.log(2) + 0.05);
});

test.each([
  [IcnnRegressor, noise],
  [MlpClassifier, noise.map(Math.sign)],
  [IcnnClassifier, noise.map(Math.sign)],
  [IcnnMultiLabel, noise.map((value) => [Number(value > 0)])],
])("%p stops early on noise, with rising progress", (Model, targets) => {
  const reports = [];
  const watched = new Model(SMALL).fit(X, targets, { validation: [X, targets], onProgress: (p) => reports.push(p) });
  expect(watched.report.epochs).toBeLessThan(150);
  for (const name of ["fraction", "epoch"]) {
    expect(reports.filter((report, i) => report[name] < reports[i - 1]?.[name])).toEqual([]);
  }
  expect(reports.at(-1)).toMatchObject({ fraction: 1, epoch: watched.report.epochs, validation: expect.any(Number) });
});

test("validation data plays no part in the choice", () => {
  const labels = X.map((row, i) => Number(signal(row) + noise[i] > 0));
  const [watched, unwatched] = [{ validation: [X, noise.map(Math.sign)] }, {}].map((options) =>
    saveModel(new MlpClassifier({ hidden: [4] }).fit(X, labels, options)),
  );
  expect(watched).toEqual(unwatched);
});

describe("a class with 6 rows in 2,000", () => {
  const rows = normalRows(2000, 1, 1);
  const fitted = (labels) => new IcnnClassifier({ hidden: [32, 32], epochs: 10 }).fit(rows, labels);

  test("is predicted past a clean threshold", () => {
    const threshold = rows.flat().sort((a, b) => b - a)[6];
    const model = fitted(rows.map(([x]) => (x > threshold ? "rare" : "usual")));
    expect(model.predict([[threshold - 0.3], [threshold + 0.3], [5]])).toEqual(["usual", "rare", "rare"]);
  });

  test("is not predicted where it is only a little commoner", () => {
    const tail = rows.flatMap(([x], i) => (x > 2 ? i : []));
    const labels = rows.map((_, i) => (tail.indexOf(i) % 7 === 3 ? "rare" : "usual"));
    expect(
      fitted(labels)
        .predict(rows)
        .filter((label) => label === "rare").length,
    ).toBeLessThan(3);
  });
});
