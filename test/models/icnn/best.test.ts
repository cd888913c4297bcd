import { readFileSync } from "node:fs";
import { Random } from "../../../src/common/random.js";
import { IcnnRegressor, loadModel, Program, saveModel } from "../../../src/index.js";
import { dot, listOf } from "../../support/networks.js";

const random = new Random(3);
const SMALL = { hidden: [12], epochs: 30 };

/** Two channels that are spent on almost equally. The first pays far better, so the fit promises much off the diagonal. */
const spending = listOf(300, () => {
  const level = 20 + 60 * random.uniform();
  return [level + 4 * random.uniform(), level + 4 * random.uniform()];
});
const revenue = spending.map(([a, b]) => 30 * Math.sqrt(a) + 5 * Math.sqrt(b));
const concave = new IcnnRegressor({ ...SMALL, epochs: 150, learningRate: 0.03, shape: "concave" }).fit(
  spending,
  revenue,
);
const budget = { A: [[1, 1]], rowUpper: [100] };

/** Column 0 is the weather, and the control in column 1 followed it closely. The cost falls with the control. */
const operation = listOf(300, () => {
  const weather = 10 + 20 * random.uniform();
  return [weather, 3 * weather + 5 * random.uniform()];
});
const costs = operation.map(([weather, control]) => weather + (control - 200) ** 2 / 50);
const partial = new IcnnRegressor({ ...SMALL, convexInputs: [1] }).fit(operation, costs);

const isNear = (model, row) => {
  const plan = new Program();
  plan.subjectTo(model.nearData(row));
  return plan.solve().status === "optimal";
};

test("best maximises a concave fit where the data is, and says that this held it back", () => {
  const { status, y, value, bound, heldBack } = concave.best({ domain: budget });
  expect([status, heldBack]).toEqual(["optimal", true]);
  expect(Math.abs(y[0] - y[1])).toBeLessThan(4.5);
  expect(y[0] + y[1]).toBeCloseTo(100, 6);
  expect(value).toBeCloseTo(concave.predict([y])[0], 8);
  expect(bound).toBeGreaterThanOrEqual(value);
  for (const [i, fitted] of concave.predict(spending).entries()) {
    if (dot(spending[i], [1, 1]) <= 100) expect(fitted).toBeLessThanOrEqual(bound);
  }
  const free = concave.best({ domain: { ...budget, lower: 0 }, nearData: false });
  expect([free.status, free.heldBack]).toEqual(["optimal", false]);
  expect(free.value).toBeGreaterThan(value + 1);
});

test("an optimum inside the data is not held back", () => {
  const X = listOf(121, (i) => [(i % 11) * 0.4, Math.floor(i / 11) * 0.4]);
  const bowl = X.map(([a, b]) => (a - 2.5) ** 2 + (b - 2) ** 2);
  const model = new IcnnRegressor(SMALL).fit(X, bowl);
  const { y, heldBack } = model.best();
  expect(heldBack).toBe(false);
  expect(Math.hypot(y[0] - 2.5, y[1] - 2)).toBeLessThan(0.4);
});

test("the region moves with the given columns, and ends not far outside their range", () => {
  for (const weather of [12, 20, 28]) {
    const { status, y, value } = partial.best({ given: [weather] });
    expect(status).toBe("optimal");
    expect(Math.abs(y[0] - (3 * weather + 5))).toBeLessThan(1);
    expect(value).toBeCloseTo(partial.predict([[weather, y[0]]])[0], 8);
  }
  expect(partial.best({ given: [31] }).status).toBe("optimal");
  expect(partial.best({ given: [60] })).toMatchObject({ status: "infeasible", heldBack: true });
  expect(concave.best({ domain: { lower: 500, upper: 600 } })).toMatchObject({ status: "infeasible", heldBack: true });
  expect(concave.best({ domain: { lower: 60, ...budget } })).toMatchObject({ status: "infeasible", heldBack: false });
});

test("every training row is near the data, and the empty corners of their box are not", () => {
  for (const row of spending.slice(0, 40)) expect(isNear(concave, row)).toBe(true);
  for (const row of operation.slice(0, 40)) expect(isNear(partial, row)).toBe(true);
  expect([isNear(concave, [70, 30]), isNear(partial, [12, 80])]).toEqual([false, false]);
});

test("columns that are tied exactly, and far from 0, leave a region that can be met", () => {
  const X = listOf(60, () => random.uniform()).map((share) => [1.7e9 + 60 * share, 1 - share, 5]);
  const targets = X.map(([, share]) => (share - 0.3) ** 2);
  const { status, y } = new IcnnRegressor(SMALL).fit(X, targets).best();
  expect(status).toBe("optimal");
  expect([(y[0] - 1.7e9) / 60 + y[1], y[2]]).toEqual([expect.closeTo(1, 4), 5]);
});

test("a program of at and nearData finds what best finds", () => {
  const plan = new Program();
  const spend = plan.variables(2);
  plan.subjectTo(Program.sum(spend).atMost(100));
  plan.subjectTo(concave.nearData(spend));
  expect(plan.maximize(concave.at(spend)).solve().objective).toBeCloseTo(concave.best({ domain: budget }).value, 5);
  expect(() => plan.minimize(concave.at(spend))).toThrow("the objective is concave");
  expect(() => partial.at(spend)).toThrow("row[0] is an expression, but the fit is not convex in that column");
});

test("with a switch, a row is near the data or 0", () => {
  const plan = new Program();
  const [control, on] = [plan.variable(), plan.variable({ binary: true })];
  plan.subjectTo(partial.nearData([20, control], { when: on }));
  const best = partial.best({ given: [20] });
  for (const [reward, expected] of [
    [best.value + 1, best.y[0]],
    [best.value - 1, 0],
  ]) {
    plan.minimize(partial.at([20, control], { when: on }).minus(on.times(reward)));
    expect(plan.solve().value(control)).toBeCloseTo(expected, 4);
  }
});

test("the region survives a file, and widens under a warm start", () => {
  const copy = loadModel(saveModel(concave)) as IcnnRegressor;
  expect(copy.best({ domain: budget })).toEqual(concave.best({ domain: budget }));
  copy.fit([...spending.slice(0, 20), [70, 30]], [...revenue.slice(0, 20), 278], { warmStart: true });
  expect([isNear(copy, [70, 30]), isNear(copy, spending[200])]).toEqual([true, true]);
});

test("a file of version 1 has no region, and stays within the columns' ranges", () => {
  const model = loadModel(readFileSync("test/fixtures/models-v1/icnn-regressor.safetensors")) as IcnnRegressor;
  const { lower, upper } = model.inputRange;
  const given = Array.from(model.state.scaling.center).filter(
    (_, j) => model.options.convexInputs?.includes(j) === false,
  );
  expect(model.state.region).toBeUndefined();
  expect(model.best({ given }).value).toBeCloseTo(model.energy(given).minimize({ domain: { lower, upper } }).value, 9);
});

test("bad arguments are named", () => {
  expect(() => partial.best()).toThrow("given has 0 values; expected 1");
  expect(() => partial.best({ given: [Number.NaN] })).toThrow("given[0] is NaN");
  expect(() => concave.best({ neardata: false } as never)).toThrow("problem.neardata is not a known option");
  expect(() => concave.nearData([1])).toThrow("nearData: row has 1 value; expected 2");
  expect(() => new IcnnRegressor().best()).toThrow("best: this IcnnRegressor is not fitted");
});
