import { IcnnClassifier, MlpClassifier, solveLp } from "convexnet";
import { loadMnist } from "../../../examples/support/mnist.js";
import { PLANAR_SETS, planarSet } from "../../../examples/support/planar-sets.js";
import { accuracy, jensenExcess, normalRows } from "../../support/fitting.js";

const KINDS = [
  ["a jointly convex network", (options) => new IcnnClassifier(options)],
  ["a partially convex network", (options) => new IcnnClassifier({ ...options, convexIn: "y" })],
  ["the baseline", (options) => new MlpClassifier(options)],
];

/** Three species, told apart by two columns in very different units, beside a constant column and a useless one. */
function rawTable(count, seed) {
  const labels = Array.from({ length: count }, (_, i) => ["wren", "finch", "owl"][i % 3]);
  const X = normalRows(count, 3, seed).map(([a, b, c], i) => [
    1e-4 * (a + 6 * Number(i % 3 === 1)),
    5e6 + 1e3 * (b + 6 * Number(i % 3 === 2)),
    42,
    c,
  ]);
  return { X, labels };
}

const [train, fresh] = [rawTable(120, 1), rawTable(300, 2)];
const SMALL = { hidden: [24, 12], epochs: 10, batchSize: 12 };

test.each(PLANAR_SETS)("the paper's network separates the set %s", (name) => {
  const [{ X, labels }, unseen] = [planarSet(name, 500, 1), planarSet(name, 500, 2)];
  const model = new IcnnClassifier({ hidden: [64, 64], epochs: 30 }).fit(X, labels);
  expect(accuracy(model.predict(unseen.X), unseen.labels)).toBeGreaterThanOrEqual(0.99);
});

describe.each(KINDS)("%s", (_, make) => {
  test.each(["adam", "adagrad", "sgd"])("learns raw columns and string labels with %s", (optimizer) => {
    const model = make({ ...SMALL, epochs: 30, optimizer }).fit(train.X, train.labels);
    expect(model.classes).toEqual(["finch", "owl", "wren"]);
    expect(accuracy(model.predict(fresh.X), fresh.labels)).toBeGreaterThan(0.96);
  });

  test.each([[[24]], [[16, 12, 8, 8]]])("learns with the layers %j", (hidden) => {
    const model = make({ ...SMALL, hidden }).fit(train.X, train.labels);
    expect(accuracy(model.predict(fresh.X), fresh.labels)).toBeGreaterThan(0.96);
  });

  test("predictSoft lies on the simplex, and ignores a column that was constant", () => {
    const model = make(SMALL).fit(train.X, train.labels);
    const soft = model.predictSoft(fresh.X).toArray();
    for (const row of soft) {
      expect(Math.min(...row)).toBeGreaterThanOrEqual(0);
      expect(row[0] + row[1] + row[2]).toBeCloseTo(1, 9);
    }
    expect(model.predictSoft(fresh.X.map((row) => row.with(2, 1e6))).toArray()).toEqual(soft);
  });

  test("sorts numeric labels by value, and copes with one class or one row", () => {
    const labels = Int32Array.from(train.labels, (_, i) => [10, 9, -1][i % 3]);
    expect(make({ ...SMALL, epochs: 1 }).fit(train.X, labels).classes).toEqual([-1, 9, 10]);
    const model = make(SMALL).fit([[1, 2]], ["only"]);
    expect(model.predict([[3, 4]])).toEqual(["only"]);
    expect(model.predict([])).toEqual([]);
  });
});

describe.each(["xy", "y"])("with convexIn %s", (convexIn) => {
  test("each prediction attains the optimum of the paper's linear program", () => {
    const model = new IcnnClassifier({ ...SMALL, epochs: 1, convexIn }).fit(train.X, train.labels);
    // Points between two classes, where the minimiser need not be a vertex.
    const X = fresh.X.slice(0, 30).map((row, i) => row.map((value, j) => (value + fresh.X[i + 1][j]) / 2));
    const soft = model.predictSoft(X).toArray();
    for (const [i, x] of X.entries()) {
      const energy = model.energy(x);
      expect(energy.value([soft[i]])[0]).toBeCloseTo(solveLp(energy.toLp({ domain: "simplex" })).objective, 7);
    }
  });

  test("the exact loss-augmented step learns too, and is not the approximate one", () => {
    const [exact, approximate] = ["exact", "approximate"].map((lossAugmented) =>
      new IcnnClassifier({ ...SMALL, convexIn, lossAugmented }).fit(train.X, train.labels),
    );
    expect(accuracy(exact.predict(fresh.X), fresh.labels)).toBeGreaterThan(0.96);
    expect(exact.energy(fresh.X[0]).weights()).not.toEqual(approximate.energy(fresh.X[0]).weights());
  });
});

test("the paper's network is convex in x and y together, far from the data", () => {
  const { X, labels } = planarSet("moons", 200, 1);
  const model = new IcnnClassifier({ ...SMALL, hidden: [16, 16, 16] }).fit(X, labels);
  const f = (points) => points.map((point) => model.energy(point.slice(0, 2)).value([point.slice(2)])[0]);
  for (const reach of [1, 100]) {
    expect(jensenExcess(f, normalRows(100, 4, 3, reach), normalRows(100, 4, 4, reach))).toBeLessThan(1e-12);
  }
});

test("lambda shrinks the weights", () => {
  const [free, decayed] = [0, 0.1].map((lambda) => {
    const model = new IcnnClassifier({ ...SMALL, lambda }).fit(train.X, train.labels);
    return Math.hypot(...model.energy(fresh.X[0]).weights()[0].Wy.data);
  });
  expect(decayed).toBeLessThan(free / 2);
});

test("the units of a column do not matter", () => {
  const rescale = (X) => X.map((row) => row.map((value) => value / 256));
  const [raw, scaled] = [(X) => X, rescale].map((convert) =>
    new IcnnClassifier({ ...SMALL, dropout: 0.1 }).fit(convert(train.X), train.labels).predictSoft(convert(fresh.X)),
  );
  expect(scaled.data).toEqual(raw.data);
});

test.each([
  [[1, 2], "labels has 2 values; expected 3"],
  [[1, Number.NaN, 2], "labels[1] is NaN; expected a finite number, as labels[0] is"],
  [["1", 1, "2"], "labels[1] is 1; expected a string, as labels[0] is"],
  [[null, 1, 2], "labels[0] is null; expected a finite number or a string"],
])("refuses the labels %j", (labels, message) => {
  expect(() => new IcnnClassifier().fit([[1], [2], [3]], labels)).toThrow(message);
});

test("refuses a regression's targets as labels, and a new class under warmStart", () => {
  const X = normalRows(3000, 1, 1);
  expect(() => new IcnnClassifier().fit(X, X.flat())).toThrow("labels has 3000 distinct values");
  const model = new IcnnClassifier(SMALL).fit([[1], [2]], ["a", "b"]);
  expect(() => model.fit([[1], [2]], ["a", "c"], { warmStart: true })).toThrow('labels[1] is "c"; expected one of');
});

test.each([0, 0.003])("learns wide rows, whose gradient is smoothed, with lambda %d", (lambda) => {
  const [seen, unseen] = [loadMnist("train", 0, 1000), loadMnist("train", 1000, 1300)];
  const model = new IcnnClassifier({ hidden: [48, 24], epochs: 4, batchSize: 20, lambda }).fit(
    seen.images,
    seen.labels,
  );
  expect(accuracy(model.predict(unseen.images), unseen.labels)).toBeGreaterThan(0.75);
});
