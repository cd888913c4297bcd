import { configure, solveGroupLasso, solveGroupLassoPath } from "convexnet";
import {
  awkwardLasso,
  gaussianLasso,
  standardized,
  textLasso,
  toDense,
  toSparse,
} from "../../../conformance/lasso-families.js";
import { dot, groupLassoFaults } from "../../../conformance/proximal-answer.js";

const seeds = (count: number) => [...Array(count).keys()];
const objectives = (path) => path.map(({ objective }) => objective);

function expectSameOptima(path, others) {
  expect(path.map(({ status }) => status)).toEqual(others.map(() => "optimal"));
  for (const [k, { objective, lowerBound }] of path.entries()) {
    expect(Math.abs(objective / others[k].objective - 1)).toBeLessThan(2e-6);
    expect(lowerBound).toBeLessThanOrEqual(others[k].objective * (1 + 1e-9));
  }
}

/** How far a group's gradient is from the penalty's subdifferential, at worst, relative to the size of its columns. */
function optimalityError({ X, y, loss, groups, groupWeights, sampleWeights, intercept }, result) {
  const { weights, beta } = result;
  const total = sampleWeights.reduce((sum, weight) => sum + weight);
  const mean = (p) => (loss === "squared" ? p : 1 / (1 + Math.exp(-p)));
  const residuals = X.map((x, i) => (sampleWeights[i] / total) * (mean(dot(x, weights) + result.intercept) - y[i]));
  const errors = groups.map((group, g) => {
    const radius = beta * groupWeights[g];
    const length = Math.hypot(...group.map((j) => weights[j]));
    const slopes = group.map(
      (j) =>
        dot(
          residuals,
          X.map((x) => x[j]),
        ) + (length && (radius * weights[j]) / length),
    );
    const size = Math.max(1, ...X.flatMap((x) => group.map((j) => Math.abs(x[j]))));
    return (Math.hypot(...slopes) - (length === 0 ? radius : 0)) / size;
  });
  return Math.max(...errors, intercept ? Math.abs(residuals.reduce((sum, value) => sum + value)) : 0);
}

test.each(seeds(12))("awkward problem %d: the path meets the optimality conditions, dense and sparse", (seed) => {
  const problem = awkwardLasso(seed);
  const path = solveGroupLassoPath(problem);
  const some = [0, 1, 40, 99].map((k) => path[k]);
  const betas = some.map(({ beta }) => beta);
  const close = solveGroupLassoPath({ ...problem, betas }, { tolerance: 1e-11 });
  for (const [k, result] of some.entries()) {
    expect(optimalityError(problem, close[k])).toBeLessThan(1e-5);
    expect(groupLassoFaults({ ...problem, beta: result.beta }, result, close[k].objective)).toEqual([]);
  }
  expectSameOptima(solveGroupLassoPath({ ...problem, X: toSparse(problem.X) }), path);
});

describe.each(["squared", "logistic"] as const)("under the %s loss", (loss) => {
  const problem = { ...gaussianLasso(120, 30, 0.5, loss, 1), intercept: true };
  const path = solveGroupLassoPath(problem);

  test("the default path falls from the least beta that leaves all weights zero to 1% of it", () => {
    const mean = problem.y.reduce((sum, value) => sum + value) / 120;
    const slopes = seeds(30).map(
      (j) =>
        dot(
          problem.X.map((x) => x[j]),
          problem.y.map((value) => value - mean),
        ) / 120,
    );
    expect(path).toHaveLength(100);
    expect(path[0].beta).toBeCloseTo(Math.max(...slopes.map(Math.abs)), 9);
    expect(path[99].beta / path[0].beta).toBeCloseTo(0.01, 12);
    expect([0, 1].map((k) => path[k].weights.some((weight) => weight !== 0))).toEqual([false, true]);
    expect(path[0].intercept).toBeCloseTo(loss === "squared" ? mean : Math.log(mean / (1 - mean)), 5);
  });

  test("a penalty takes little more than one step", () => {
    expect(path.reduce((sum, { iterations }) => sum + iterations, 0)).toBeLessThan(170);
  });

  test("an intercept is an unpenalised column of ones, and results follow the order of betas", () => {
    const some = [50, 3, 99, 3].map((k) => path[k]);
    const X = problem.X.map((x) => [...x, 1]);
    const groupWeights = seeds(31).map((j) => +(j < 30));
    const withOnes = solveGroupLassoPath({
      ...problem,
      X,
      groupWeights,
      intercept: false,
      betas: some.map(({ beta }) => beta),
    });
    expectSameOptima(withOnes, some);
    expect(withOnes[0].weights[30]).toBeCloseTo(some[0].intercept, 2);
    expect(withOnes[0].intercept).toBe(0);
  });

  test("a result is a warm start that needs no step", () => {
    const { beta } = path[60];
    const warmStart = solveGroupLasso({ ...problem, beta }, { tolerance: 1e-12 });
    expect(solveGroupLasso({ ...problem, beta }, { warmStart })).toMatchObject({ status: "optimal", iterations: 0 });
  });

  test("the plain kernels give the same path", () => {
    configure({ backend: "js" });
    const plain = solveGroupLassoPath(problem);
    configure({ backend: "simd" });
    expectSameOptima(plain, path);
  });

  test("a path that is stopped has true objectives and valid bounds", () => {
    const plain = { ...problem, groups: seeds(30).map((j) => [j]), groupWeights: seeds(30).map(() => 1) };
    const betas = [10, 50, 99].map((k) => path[k].beta);
    for (const limits of [{ timeLimitMs: 0 }, { iterationLimit: 0 }]) {
      for (const [k, result] of solveGroupLassoPath({ ...problem, betas }, limits).entries()) {
        expect(result.status).toBe("timeLimitMs" in limits ? "timeLimit" : "iterationLimit");
        expect(groupLassoFaults({ ...plain, beta: betas[k] }, result).join()).not.toMatch(/the weights give/);
        expect(result.lowerBound).toBeLessThanOrEqual(path[[10, 50, 99][k]].objective);
      }
    }
  });

  test("sparse text is solved as its dense form is, also where it outgrows the Gram matrix", () => {
    const text = textLasso(250, loss, 1);
    const X = standardized(text.X);
    const betas = solveGroupLassoPath({ ...text, X, intercept: true }).filter((_, k) => k % 33 === 0);
    const dense = solveGroupLassoPath({
      ...text,
      X: toDense(X),
      intercept: true,
      betas: betas.map(({ beta }) => beta),
    });
    expectSameOptima(betas, dense);
  });

  test("a small beta on sparse text, whose columns depend on each other, is proven from cold", () => {
    const text = textLasso(300, loss, 2);
    const problem = { ...text, X: standardized(text.X), intercept: true };
    const cold = solveGroupLasso({ ...problem, beta: 1e-3 });
    expectSameOptima([cold], solveGroupLassoPath({ ...problem, betas: [0.1, 0.03, 0.01, 1e-3] }).slice(3));
  });

  describe.each([1.7e9, 1.7e12])("an offset of %d in a column", (origin) => {
    const timed = (seed: number, start: number) => {
      const { X, y } = gaussianLasso(20 + 9 * seed, 2, 0, loss, seed);
      return { X: X.map((x, i) => [start + 60 * i, ...x]), y, loss, beta: 0.01 };
    };

    test("costs nothing with an intercept, however it is written", () => {
      for (const seed of seeds(8)) {
        const expected = solveGroupLasso({ ...timed(seed, 0), intercept: true });
        const moved = timed(seed, origin);
        const withOnes = { ...moved, X: moved.X.map((x) => [1, ...x]), groupWeights: [0, 1, 1, 1] };
        const withHalves = {
          ...moved,
          X: moved.X.map((x, i) => [...x, i % 2, 1 - (i % 2)]),
          groupWeights: [1, 1, 1, 0, 0],
        };
        const halvesAtZero = solveGroupLasso({ ...withHalves, X: withHalves.X.map(([t, ...x]) => [t - origin, ...x]) });
        const results = [
          solveGroupLasso({ ...moved, intercept: true }),
          solveGroupLasso({ ...moved, X: toSparse(moved.X), intercept: true }),
          solveGroupLasso(withOnes),
          solveGroupLasso({ ...withOnes, X: toSparse(withOnes.X) }),
          solveGroupLasso(withHalves),
        ];
        expectSameOptima(results, [expected, expected, expected, expected, halvesAtZero]);
        expect(results[0].iterations).toBe(expected.iterations);
        const [moves, stays] = [dot(moved.X[3], results[0].weights), dot(timed(seed, 0).X[3], expected.weights)];
        expect(moves + results[0].intercept).toBeCloseTo(stays + expected.intercept, 4);
      }
    });

    test("costs nothing in a group, unpenalised, or with beta 0", () => {
      const changes = [{ groups: [[0, 1], [2]] }, { groupWeights: [0, 1, 1] }, { beta: 0 }];
      const solveFrom = (start: number) =>
        changes.map((change) => solveGroupLasso({ ...timed(6, start), ...change, intercept: true }));
      expectSameOptima(solveFrom(origin), solveFrom(0));
    });
  });
});

test("an offset in the targets costs nothing", () => {
  const { X, y } = gaussianLasso(60, 5, 0, "squared", 2);
  const solve = (origin: number) =>
    solveGroupLassoPath({ X, y: y.map((value) => Math.round(value) + origin), intercept: true });
  expectSameOptima(solve(1e12), solve(0));
});

test("a tall fit with no noise keeps its digits", () => {
  const { X } = gaussianLasso(200, 6, 0.5, "squared", 3);
  const groups = seeds(6).map((j) => [j]);
  const problem = {
    X,
    y: X.map(([a, b]) => 3 * a - b),
    loss: "squared" as const,
    groups,
    groupWeights: groups.map(() => 1),
  };
  for (const result of solveGroupLassoPath({ ...problem, betas: [1, 1e-3, 1e-6, 1e-9] })) {
    expect(groupLassoFaults({ ...problem, beta: result.beta }, result)).toEqual([]);
  }
});

test("columns may be sparse in either form and in any order, and stay as they were", () => {
  const csc = {
    format: "csc" as const,
    shape: [5, 2],
    starts: [0, 2, 4],
    indices: [4, 0, 3, 1],
    values: [2, 1, -1, 3],
  };
  const dense = [
    [1, 0],
    [0, 3],
    [0, 0],
    [0, -1],
    [2, 0],
  ];
  const before = JSON.stringify(csc);
  const solve = (X) => objectives(solveGroupLassoPath({ X, y: [1, 4, 0, 2, 3], intercept: true }));
  expect(solve(csc)).toEqual(solve(dense).map((value) => expect.closeTo(value, 9)));
  expect(JSON.stringify(csc)).toBe(before);
});

test("progress names the penalty, and a callback that throws leaves the engine usable", () => {
  const problem = { ...gaussianLasso(40, 8, 0, "logistic", 4), betas: [0.1, 0.01] };
  const seen = new Set();
  const path = solveGroupLassoPath(problem, { onProgress: ({ beta }) => seen.add(beta) });
  expect([...seen]).toEqual(problem.betas);
  const onProgress = () => {
    throw new Error("enough");
  };
  expect(() => solveGroupLassoPath(problem, { onProgress })).toThrow("enough");
  expect(solveGroupLassoPath(problem)).toEqual(path);
});

const csr = { format: "csr", shape: [2, 2], starts: [0, 1, 2], indices: [0, 1], values: [1, 2] };
test.each([
  [{ X: { ...csr, starts: [0, 2] } }, "X.starts has 2 values; expected 3"],
  [{ X: { ...csr, indices: [0, 2] } }, "X.indices[1] is 2"],
  [{ X: { ...csr, values: [1, NaN] } }, "X.values[1] is NaN"],
  [{ X: { ...csr, shape: [2, -1] } }, "X.shape[1] is -1"],
  [{ X: { ...csr, shape: [2, 2e9] } }, "X has 2000000000 columns"],
  [{ X: { ...csr, format: "coo" } }, 'X.format is "coo"'],
  [{ X: [[1], ["2"]] }, 'X[1][0] is "2"'],
  [{ X: [[1], [Infinity]] }, "X[1][0] is Infinity"],
  [{ X: [[1], [2, 3]] }, "X[1] has 2 values"],
  [{ sampleWeights: [1, -1] }, "sampleWeights[1] is -1"],
  [{ betas: [1, -1] }, "betas[1] is -1"],
  [{ beta: 1 }, "problem.beta is not a known option"],
  [{ intercept: 1 }, "problem.intercept is 1"],
])("%j is refused", (change, message) => {
  expect(() => solveGroupLassoPath({ X: csr, y: [1, 2], ...change } as never)).toThrow(message);
});
