import { ConvexAutoregressive } from "convexnet";
import { Random } from "../../../src/common/random.js";

const LENGTH = 9;
const bitsOf = (code) => Array.from({ length: LENGTH }, (_, place) => (code >> place) & 1);
const ALL = Array.from({ length: 2 ** LENGTH }, (_, code) => bitsOf(code));

/** The chance of a 1: the last entry is nearly the exclusive or of the first two, which no window of 2 reaches. */
const chance = (x, place) =>
  place === LENGTH - 1 ? 0.05 + 0.9 * (x[0] ^ x[1]) : place < 2 ? 0.5 : 0.02 + 0.5 * x[place - 1];
const truth = ALL.map((x) => x.reduce((p, bit, place) => p * (bit ? chance(x, place) : 1 - chance(x, place)), 1));

function draw(count, seed) {
  const random = new Random(seed);
  return Array.from({ length: count }, () => {
    const x = [];
    for (let place = 0; place < LENGTH; place++) x.push(Number(random.uniform() < chance(x, place)));
    return x;
  });
}

const training = draw(3000, 1);

describe.each([{ window: 2 }, { window: { width: 3, size: 4 }, hidden: [16, 8], beta: 1e-4 }])(
  "positions with %j",
  (options) => {
    let model;
    let probabilities;
    beforeAll(() => {
      model = new ConvexAutoregressive({ positions: true, epochs: 8, ...options }).fit(training);
      probabilities = model.logLikelihood(ALL).map(Math.exp);
    });

    test("the probabilities of all sequences sum to one", () => {
      expect(probabilities.reduce((a, b) => a + b)).toBeCloseTo(1, 12);
    });

    test("no prediction reads its own entry or a later one", () => {
      const means = model.predict(ALL);
      const readsAhead = (row, code) => row.some((mean, place) => mean !== means[code % 2 ** place][place]);
      expect(means.findIndex(readsAhead)).toBe(-1);
    });

    test("it comes close to the true distribution, beyond its window too", () => {
      expect(truth.reduce((total, p, code) => total + p * Math.log(p / probabilities[code]), 0)).toBeLessThan(0.04);
    });

    test("samples follow the probabilities, given a prefix too", () => {
      for (const prefix of [[], [1, 0, 1]]) {
        const count = 20_000;
        const seen = new Float64Array(ALL.length);
        for (const row of model.sample({ length: LENGTH, count, prefix }).toArray())
          seen[row.reduce((code, bit, place) => code + (bit << place), 0)]++;
        const allowed = probabilities.map((p, code) =>
          prefix.every((bit, place) => ALL[code][place] === bit) ? p : 0,
        );
        const mass = allowed.reduce((a, b) => a + b);
        const expected = allowed.map((p) => (count * p) / mass);
        expect(
          expected.findIndex((mean, code) => Math.abs(seen[code] - mean) > 5 * Math.sqrt(mean) + (mean > 0 ? 3 : 0)),
        ).toBe(-1);
      }
    });

    test("the certificate is of the weights that predict", () => {
      const { status, objective, lowerBound } = model.report;
      const loss = -model.logLikelihood(training).reduce((a, b) => a + b) / training.length;
      expect(status).toBe("optimal");
      expect(objective - lowerBound).toBeLessThanOrEqual(1e-6 * objective);
      // The ridge is the small rest.
      expect(objective - loss).toBeGreaterThan(0);
      expect(objective - loss).toBeLessThan(0.01);
    });
  },
);

test("a fit that stops short has a bound below the optimum, and an objective above it", () => {
  const report = (limits) =>
    new ConvexAutoregressive({ positions: true, epochs: 1, beta: 0, ...limits }).fit(training).report;
  const optimum = report({ tolerance: 1e-11 });
  for (const [limits, status] of [
    [{ iterationLimit: 1 }, "iterationLimit"],
    [{ timeLimitMs: 0 }, "timeLimit"],
  ]) {
    const short = report(limits);
    expect([optimum.status, short.status]).toEqual(["optimal", status]);
    expect(short.lowerBound).toBeLessThan(optimum.lowerBound);
    expect(short.objective).toBeGreaterThan(optimum.objective);
  }
});

test.each([[[[0]]], [[[1, 1, 1]]], [Array(5).fill([0, 0])]])("it fits %j", (rows) => {
  const model = new ConvexAutoregressive({ positions: true }).fit(rows);
  expect(model.logLikelihood(rows)[0]).toBeGreaterThan(Math.log(0.5));
});

test("bad input is refused by name", () => {
  const model = new ConvexAutoregressive({ positions: true, epochs: 1, beta: 0 }).fit(ALL);
  expect(() => model.fit([[0, 1], [1]])).toThrow("sequences[1] has 1 entries; expected 2");
  expect(() =>
    model.fit([
      [0, 1],
      [1, 2],
    ]),
  ).toThrow("sequences[1][1] is 2");
  expect(() => model.fit([[0, 1]], { warmStart: true })).toThrow("expected 9");
  expect(() => model.fit([new Uint8Array(1e6)])).toThrow("expected at most");
  expect(() => model.sample({ length: 10 })).toThrow("at most the fitted 9");
  expect(() => model.toNetwork()).toThrow(TypeError);
  expect(() => new ConvexAutoregressive({ positions: true, loss: "squared" })).toThrow("options.loss");
  expect(model.predict([ALL[0]])[0]).toHaveLength(LENGTH);
});
