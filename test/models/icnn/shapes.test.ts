import { IcnnRegressor } from "convexnet";
import { Random } from "../../../src/common/random.js";
import { jensenExcess, normalRows, rSquared } from "../../support/fitting.js";

const SMALL = { hidden: [12, 12], epochs: 30, learningRate: 0.005 };
const [X, unseen] = [normalRows(200, 3, 1), normalRows(200, 3, 2)];

/** The least change in the prediction that a step in one column makes, relative to its size. */
function leastChange(model, rows, column, step) {
  const [before, after] = [rows, rows.map((row) => row.with(column, row[column] + step))].map((A) => model.predict(A));
  return Math.min(...after.map((value, i) => (value - before[i]) / (1 + Math.abs(value))));
}

test("a concave fit is the negative of the convex fit to the negated targets, and has its energy", () => {
  const t = X.map(([a, b, c]) => 7 - a * a - Math.exp(-b) - c);
  const gradients = X.map(([a, b]) => [-2 * a, Math.exp(-b), -1]);
  const options = { ...SMALL, epochs: 5, convexInputs: [1, 0] };
  const concave = new IcnnRegressor({ ...options, shape: "concave", increasing: [1], decreasing: [2] });
  const convex = new IcnnRegressor({ ...options, decreasing: [1], increasing: [2] });
  const negated = (values) => values.map((value) => -value);
  concave.fit(X, t, { gradients });
  convex.fit(X, negated(t), { gradients: gradients.map(negated) });
  expect(concave.predict(unseen)).toEqual(negated(convex.predict(unseen)));
  expect(concave.energy([0.5]).weights()).toEqual(convex.energy([0.5]).weights());
});

describe.each([[[0]], [[0, 1]]])("with convexInputs %j, a hint on another column", (convexInputs) => {
  test.each(["softplus", { negativeSlope: 0.2 }])("holds far from contrary data, with %j", (activation) => {
    const model = new IcnnRegressor({ ...SMALL, epochs: 10, activation, convexInputs, decreasing: [2] });
    model.fit(
      X,
      X.map(([a, b, c]) => a * a + c * (a + b + 1)),
    );
    for (const reach of [1, 100]) {
      const A = normalRows(200, 3, 3, reach);
      expect(leastChange(model, A, 2, -reach / 10)).toBeGreaterThan(-1e-12);
      const B = A.map((row, i) => row.with(0, reach * unseen[i][0]));
      expect(jensenExcess((rows) => model.predict(rows), A, B)).toBeLessThan(1e-12);
    }
    const [row] = unseen;
    const energy = model.energy(row.slice(convexInputs.length));
    expect(energy.value([row.slice(0, convexInputs.length)])[0]).toBeCloseTo(model.predict([row])[0], 10);
  });

  test("lets the fit bend both ways in it", () => {
    const targetOf = ([a, b, c]) => (a * a + b) / 2 + 2 * Math.tanh(2 * c);
    const model = new IcnnRegressor({ ...SMALL, convexInputs, increasing: [2] }).fit(X, X.map(targetOf));
    expect(rSquared(model.predict(unseen), unseen.map(targetOf))).toBeGreaterThan(0.97);
  });
});

test.each([[[]], [[0, 1, 2, 3]]])("50 noisy rows of a revenue give a good split, with increasing %j", (increasing) => {
  // Under Σx = 120, Σ aⱼ·log(20 + xⱼ) is greatest where 20 + xⱼ is in proportion to aⱼ.
  const gains = [120, 180, 220, 280];
  const revenue = (x) => gains.reduce((total, gain, j) => total + gain * Math.log(1 + x[j] / 20), 0);
  const optimum = revenue(gains.map((gain) => gain / 4 - 20));
  const random = new Random(1);
  const spending = Array.from({ length: 50 }, () => gains.map(() => 100 * random.uniform()));
  const noise = normalRows(50, 1, 2, 0.03).flat();
  const model = new IcnnRegressor({ shape: "concave", hidden: [32], increasing });
  model.fit(
    spending,
    spending.map((x, i) => revenue(x) * (1 + noise[i])),
  );
  const { y } = model.energy().minimize({ domain: { ...model.inputRange, A: [[1, 1, 1, 1]], rowUpper: [120] } });
  expect(revenue(y)).toBeGreaterThan(0.98 * optimum);
});
