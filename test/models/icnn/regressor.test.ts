import { IcnnRegressor, solveLp } from "convexnet";
import { jensenExcess, normalRows, rSquared } from "../../support/fitting.js";

const SMALL = { hidden: [16, 16], epochs: 40 };
const UNITS = [1e-3, 1, 1e4];
const inUnits = (rows) => rows.map((row) => row.map((value, j) => (value + 5) * UNITS[j]));
const bowl = ([a, b, c]) => 300 + 50 * ((a - 0.5) ** 2 + (a + b) ** 2 + (c + 0.25) ** 2);

test("fits a quadratic in raw units, and its energy has the right minimiser in those units", () => {
  const [points, unseen] = [normalRows(600, 3, 1, 0.7), normalRows(300, 3, 2, 0.5)];
  const X = inUnits(points);
  const model = new IcnnRegressor({ hidden: [32, 32], epochs: 100 }).fit(X, points.map(bowl));
  expect(rSquared(model.predict(inUnits(unseen)), unseen.map(bowl))).toBeGreaterThan(0.998);
  expect([...model.inputRange.upper]).toEqual(UNITS.map((_, j) => Math.max(...X.map((row) => row[j]))));

  const { status, y, value } = model.energy().minimize({ domain: model.inputRange });
  expect(status).toBe("optimal");
  expect(Math.abs(value - 300)).toBeLessThan(5);
  for (const [j, best] of [0.5, -0.5, -0.25].entries()) expect(y[j] / UNITS[j] - 5).toBeCloseTo(best, 1);
});

test("is free in the other inputs", () => {
  const cost = ([condition, control]) => (control - Math.sin(2 * condition)) ** 2 + Math.cos(3 * condition);
  const X = normalRows(800, 2, 1, 0.8);
  const model = new IcnnRegressor({ hidden: [32, 32], epochs: 60, convexInputs: [1] }).fit(X, X.map(cost));
  for (const condition of [-0.8, 0, 0.4]) {
    const { y } = model.energy([condition]).minimize({ domain: model.inputRange });
    expect(Math.abs(y[0] - Math.sin(2 * condition))).toBeLessThan(0.1);
  }
});

describe.each(["softplus", "relu", { negativeSlope: 0.2 }, { softplusBeta: 5 }])("with %j", (activation) => {
  // The data is concave, falls in column 2 and rises in column 0: the opposite of everything that is asked for.
  const X = normalRows(100, 4, 1);
  const t = X.map(([a, b, c, d]) => a - c - a * a - c * c + b * d);

  test.each([[[2, 3, 0]], [[2, 3, 0, 1]]])(
    "convexInputs %j keep their shape far from contrary data",
    (convexInputs) => {
      const options = { ...SMALL, epochs: 10, activation, convexInputs, increasing: [2], decreasing: [0] };
      const model = new IcnnRegressor(options).fit(X, t);
      const predict = (rows) => model.predict(rows);
      for (const reach of [1, 1000]) {
        const A = normalRows(200, 4, 2, reach);
        const B = normalRows(200, 4, 3, reach).map((row, i) => (convexInputs.includes(1) ? row : row.with(1, A[i][1])));
        expect(jensenExcess(predict, A, B)).toBeLessThan(1e-12);
        const base = predict(A);
        for (const [column, step] of [
          [2, reach],
          [0, -reach],
        ]) {
          const moved = predict(A.map((row) => row.with(column, row[column] + step)));
          expect(Math.min(...moved.map((value, i) => (value - base[i]) / (1 + Math.abs(value))))).toBeGreaterThan(
            -1e-12,
          );
        }
      }
      for (const row of X.slice(0, 5)) {
        const energy = model.energy(row.filter((_, column) => !convexInputs.includes(column)));
        expect(energy.value([convexInputs.map((column) => row[column])])[0]).toBeCloseTo(predict([row])[0], 10);
      }
    },
  );
});

test("fits a target that does rise and fall as asked", () => {
  const X = normalRows(300, 3, 1, 0.7);
  const t = X.map(([a, b, c]) => Math.exp(a) + Math.exp(-b) * (2 + Math.sin(c)));
  const model = new IcnnRegressor({
    ...SMALL,
    epochs: 150,
    batchSize: 25,
    convexInputs: [0, 1],
    increasing: [0],
    decreasing: [1],
  }).fit(X, t);
  expect(rSquared(model.predict(X), t)).toBeGreaterThan(0.98);
});

test("a ReLU surrogate is a linear program", () => {
  const X = normalRows(200, 3, 1);
  const model = new IcnnRegressor({ ...SMALL, activation: "relu" }).fit(X, X.map(bowl));
  const problem = { domain: model.inputRange };
  expect(solveLp(model.energy().toLp(problem)).objective).toBeCloseTo(model.energy().minimize(problem).value, 5);
});

describe("gradient targets", () => {
  const [points, unseen] = [normalRows(10, 3, 1), normalRows(200, 3, 2, 0.7)];
  const slopeOf = ([a, b, c]) => [2 * a - 0.5 + b, a + b, c + 0.25].map((slope, j) => (100 * slope) / UNITS[j]);
  const options = { hidden: [16, 16], epochs: 600 };
  const unexplained = (model) => 1 - rSquared(model.predict(inUnits(unseen)), unseen.map(bowl));

  test.each([
    ["every column", undefined, slopeOf],
    ["every column, some of them free", [2, 0], slopeOf],
    ["the convex columns alone", [2, 0], (point) => [2, 0].map((j) => slopeOf(point)[j])],
  ])("by %s make a few points go further", (_, convexInputs, target) => {
    // Fits to ten points differ much by their start, so two starts are summed.
    const errorWith = (extra) =>
      [0, 1]
        .map((seed) => new IcnnRegressor({ ...options, convexInputs, seed }))
        .reduce((total, model) => total + unexplained(model.fit(inUnits(points), points.map(bowl), extra)), 0);
    expect(errorWith({ gradients: points.map(target) })).toBeLessThan(errorWith() / 2);
  });

  test("shape a fit whose targets lie on one level set", () => {
    const circle = Array.from({ length: 12 }, (_, i) => [Math.cos(i / 2), Math.sin(i / 2)]);
    const model = new IcnnRegressor(options).fit(circle, new Array(12).fill(0.5), { gradients: circle });
    expect(model.predict([[0, 0]])[0]).toBeCloseTo(0, 1);
  });

  test("must have a shape that fits", () => {
    const model = new IcnnRegressor({ convexInputs: [2, 0] });
    const fitWith = (gradients) => () => model.fit(points, points.map(bowl), { gradients });
    expect(fitWith(points.map(() => [1]))).toThrow("gradients has 1 column; expected 3 as in X, or 2 for convexInputs");
    expect(fitWith(points.slice(1))).toThrow("gradients has 9 rows; expected 10");
  });
});

test.each([0, 7e-20, 7e20])("a constant target of %d is fitted exactly", (value) => {
  const X = normalRows(20, 2, 1);
  const model = new IcnnRegressor(SMALL).fit(X, new Array(20).fill(value));
  for (const prediction of model.predict(X))
    expect(Math.abs(prediction - value)).toBeLessThanOrEqual(1e-12 * value + 1e-100);
});

test.each([
  [{ convexInputs: [] }, "options.convexInputs is an array of length 0; expected at least one column"],
  [{ convexInputs: [0, 0] }, "expected no column twice"],
  [{ convexInputs: [0, 2] }, "options.convexInputs[1] is 2; expected a column of X, from 0 to 1"],
  [{ increasing: [2] }, "options.increasing[0] is 2; expected a column of X"],
  [{ shape: "flat" }, 'options.shape is "flat"'],
  [{ increasing: [1], decreasing: [1] }, "options.decreasing[0] is 1; expected a column that is not also in"],
])("refuses %j", (options, message) => {
  expect(() => new IcnnRegressor(options).fit([[1, 2]], [3])).toThrow(message);
});

test("energy needs the other inputs", () => {
  const model = new IcnnRegressor({ ...SMALL, convexInputs: [0] }).fit([[1, 2]], [3]);
  expect(() => model.energy()).toThrow("otherInputs has 0 values; expected 1");
});
