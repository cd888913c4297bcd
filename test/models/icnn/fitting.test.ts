import { IcnnClassifier, IcnnMultiLabel, IcnnRegressor, MlpClassifier } from "convexnet";
import { normalRows } from "../../support/fitting.js";

const X = normalRows(60, 3, 1);
const labels = X.map(([a, b]) => Number(a > b));
const OPTIONS = { hidden: [12, 8], epochs: 5, batchSize: 10 };

describe.each([
  [IcnnClassifier, labels, (model) => model.energy(X[0]).value([[0.3, 0.7]])],
  [MlpClassifier, labels, (model) => model.predictSoft(X).data],
  [IcnnRegressor, X.map(([a, b]) => a * a + b), (model) => model.predict(X)],
  [IcnnMultiLabel, labels.map((label) => [label, 1 - label]), (model) => model.energy(X[0]).value([[0.3, 0.7]])],
])("%p", (Model, targets, fingerprint) => {
  const fitted = (options, fitOptions) => new Model({ ...OPTIONS, ...options }).fit(X, targets, fitOptions);

  test("the seed fixes the fit, whether it is asynchronous, interleaved or validated", async () => {
    const expected = fingerprint(fitted());
    const both = await Promise.all([0, 1].map((seed) => new Model({ ...OPTIONS, seed }).fitAsync(X, targets)));
    expect(fingerprint(both[0])).toEqual(expected);
    expect(fingerprint(both[1])).not.toEqual(expected);
    expect(fingerprint(fitted({}, { validation: [X, targets] }))).toEqual(expected);
  });

  test("progress rises to 1, with a score that ends high", () => {
    const reports = [];
    fitted({ epochs: 50 }, { validation: [X, targets], onProgress: (progress) => reports.push(progress) });
    expect(reports.map(({ fraction }) => fraction)).toEqual(reports.map((_, step) => (step + 1) / 300));
    expect(reports.at(-1).validation).toBeGreaterThan(0.9);
  });

  test("warmStart goes on from the present fit", () => {
    const model = fitted({ epochs: 30 });
    const firstLosses = [true, false].map((warmStart) => {
      const losses = [];
      model.fit(X, targets, { warmStart, onProgress: ({ loss }) => losses.push(loss) });
      return losses[0];
    });
    expect(firstLosses[0]).toBeLessThan(firstLosses[1] / 2);
    expect(() => model.fit(normalRows(60, 2, 1), targets, { warmStart: true })).toThrow(
      "X[0] has 2 values; expected 3",
    );
  });

  test.each(["sgd", "adagrad", "adam"])("divergence under %s says what to change", (optimizer) => {
    expect(() => fitted({ optimizer, learningRate: 1e6 })).toThrow(/diverged.*try a learningRate below 1000000/);
  });

  test("bad input is refused by name", () => {
    expect(() => new Model().predict(X)).toThrow(`predict: this ${Model.name} is not fitted`);
    expect(() => new Model({ epoch: 3 })).toThrow("options.epoch is not a known option");
    expect(() => new Model({ hidden: [] })).toThrow("options.hidden is an array of length 0; expected from 1 to");
    expect(() => new Model({ hidden: [4, 0] })).toThrow("options.hidden[1] is 0");
    expect(() => fitted({ hidden: [1e5, 1e5] })).toThrow("options.hidden gives a network of");
    expect(() => new Model().fit([], [])).toThrow("X has 0 rows; expected at least 1");
    expect(() => new Model().fit(X.with(17, [0, Number.NaN, 0]), targets)).toThrow("X[17][1] is NaN");
    expect(() => fitted({}, { validation: [[[1, 2]], targets] })).toThrow("validation[0][0] has 2 values; expected 3");
    expect(() => fitted().predict([[1, 2]])).toThrow("X[0] has 2 values; expected 3");
    expect(() => fitted().predict([[1.7e308, -1.7e308, 1.7e308]])).toThrow(RangeError);
  });
});
