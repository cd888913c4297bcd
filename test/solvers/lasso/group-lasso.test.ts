import { configure, solveGroupLasso } from "convexnet";
import { dot, groupLassoFaults, problemOf } from "../../../conformance/proximal-answer.js";
import { references, regressionData } from "../../support/regression.js";

const GROUPS = [[0], [3, 1], [2, 4, 5], [6, 7]];

function randomProblem(seed, rows, loss, beta = 0.02) {
  const { X, y, random } = regressionData(seed, rows, 8, loss, 1.5);
  const sampleWeights = y.map((_, i) => (i % 7 === 3 ? 0 : 0.1 + random.uniform()));
  return { X, y, loss, beta, groups: GROUPS, groupWeights: [0, 1, 2, 0.5], sampleWeights };
}

function gradientAt({ X, y, loss, sampleWeights }, weights) {
  const total = sampleWeights.reduce((sum, weight) => sum + weight);
  const mean = (p) => (loss === "squared" ? p : 1 / (1 + Math.exp(-p)));
  const residuals = X.map((x, i) => (sampleWeights[i] / total) * (mean(dot(x, weights)) - y[i]));
  return X[0].map((_, j) =>
    dot(
      residuals,
      X.map((x) => x[j]),
    ),
  );
}

describe.each(references("group-lasso"))("%s", (_, reference) => {
  test("reaches the reference optimum", () => {
    expect(groupLassoFaults(reference, solveGroupLasso(problemOf(reference)), reference.optimum)).toEqual([]);
  });

  test("has a valid bound wherever it is stopped", () => {
    for (const iterationLimit of [0, 1, 3, 8]) {
      const { objective, lowerBound, iterations } = solveGroupLasso(problemOf(reference), { iterationLimit });
      expect(iterations).toBeLessThanOrEqual(iterationLimit);
      expect(lowerBound).toBeLessThanOrEqual(reference.optimum * (1 + 1e-10));
      expect(objective).toBeGreaterThanOrEqual(reference.optimum * (1 - 1e-10));
    }
  });
});

// The gradient of a group is −radius·w/‖w‖ where w is not zero, and no longer than the radius where it is.
test.each(["squared", "logistic"])("the %s loss: results meet the optimality conditions", (loss) => {
  for (let seed = 0; seed < 12; seed++) {
    const problem = randomProblem(seed, seed % 2 ? 60 : 25, loss, 10 ** -(1 + (seed % 3)));
    const result = solveGroupLasso(problem, { tolerance: 1e-11 });
    expect(groupLassoFaults(problem, result)).toEqual([]);
    const gradient = gradientAt(problem, result.weights);
    for (const [g, group] of GROUPS.entries()) {
      const radius = problem.beta * problem.groupWeights[g];
      const length = Math.hypot(...group.map((j) => result.weights[j]));
      const excess = Math.hypot(...group.map((j) => gradient[j] + (length && (radius * result.weights[j]) / length)));
      expect(excess).toBeLessThanOrEqual((length === 0 ? radius : 0) + 1e-5);
    }
  }
});

test.each([
  [1e-120, 1e-60],
  [1e120, 1e90],
  [1e-7, 1e7],
])("scaling X by %p and y by %p scales the optimum and nothing else", (a, b) => {
  const problem = randomProblem(1, 40, "squared");
  const X = problem.X.map((x) => x.map((value) => a * value));
  const scaled = { ...problem, X, y: problem.y.map((value) => b * value), beta: problem.beta * a * b };
  expect(groupLassoFaults(scaled, solveGroupLasso(scaled), solveGroupLasso(problem).objective * b * b)).toEqual([]);
});

test.each(["squared", "logistic"])("the %s loss: columns of one group may differ a millionfold", (loss) => {
  const problem = randomProblem(2, 150, loss, 1e-5);
  problem.X = problem.X.map((x) => x.map((value, j) => value * 10 ** (3 * ((j % 3) - 1))));
  expect(groupLassoFaults(problem, solveGroupLasso(problem))).toEqual([]);
});

test("a sample weight of 2 is the row twice", () => {
  const { sampleWeights: _, ...problem } = randomProblem(3, 30, "squared");
  const twice = solveGroupLasso({ ...problem, X: [...problem.X, problem.X[0]], y: [...problem.y, problem.y[0]] });
  const weighted = solveGroupLasso({ ...problem, sampleWeights: problem.y.map((_, i) => (i === 0 ? 2 : 1)) });
  expect(weighted.objective / twice.objective).toBeCloseTo(1, 6);
});

test("with beta 0 it is least squares, and equal rows keep the spread of their targets", () => {
  const result = solveGroupLasso({
    X: [
      [1, 0],
      [1, 0],
      [1, 1],
    ],
    y: [1, 3, 7],
    beta: 0,
  });
  expect(result.status).toBe("optimal");
  expect(result.objective).toBeCloseTo(1 / 3, 6);
  expect(result.weights[0]).toBeCloseTo(2, 2);
});

test.each([
  [
    "an exact fit",
    {
      X: [
        [1, 2],
        [3, 1],
      ],
      y: [1, 2],
    },
  ],
  [
    "targets of zero",
    {
      X: [
        [1, 2],
        [3, 1],
      ],
      y: [0, 0],
    },
  ],
  ["separable classes", { X: [[1], [-2]], y: [1, 0], loss: "logistic" }],
])("an optimum of zero is certified: %s", (_, data) => {
  const { status, objective } = solveGroupLasso({ ...data, beta: 0 });
  expect([status, objective < 1e-14]).toEqual(["optimal", true]);
});

test("a warm start saves iterations, and a useless one does no harm", () => {
  const problem = randomProblem(4, 60, "logistic");
  const cold = solveGroupLasso(problem);
  const warmStart = solveGroupLasso({ ...problem, beta: 1.05 * problem.beta });
  expect(solveGroupLasso(problem, { warmStart }).iterations).toBeLessThan(cold.iterations);
  const wild = solveGroupLasso(problem, { warmStart: { weights: Array(8).fill(1e300) } });
  expect(groupLassoFaults(problem, wild, cold.objective)).toEqual([]);
});

test("progress closes the gap from both sides, and a time limit is honoured", () => {
  const problem = randomProblem(5, 60, "squared");
  const seen = [];
  const { objective } = solveGroupLasso(problem, { onProgress: (progress) => seen.push(progress) });
  for (let i = 1; i < seen.length; i++) {
    expect(seen[i].objective).toBeLessThanOrEqual(seen[i - 1].objective);
    expect(seen[i].lowerBound).toBeGreaterThanOrEqual(seen[i - 1].lowerBound);
  }
  expect(seen.at(-1)).toMatchObject({ objective });
  expect(solveGroupLasso(problem, { timeLimitMs: 0 }).status).toBe("timeLimit");
});

test("the plain kernels give the same optimum", () => {
  const [, reference] = references("group-lasso").at(-1);
  configure({ backend: "js" });
  const result = solveGroupLasso(problemOf(reference));
  configure({ backend: "simd" });
  expect(groupLassoFaults(reference, result, reference.optimum)).toEqual([]);
});

test.each([
  [{ groups: [[0], [0, 1]] }, /groups\[1\]\[0\] is 0; expected each column once/],
  [{ groups: [[0]] }, /leave out column 1/],
  [{ groups: [[0, 2]] }, /groups\[0\]\[1\] is 2/],
  [{ loss: "logistic" }, /y\[1\] is 2; expected 0 or 1/],
  [{ sampleWeights: [0, 0] }, /all 0/],
  [{ groupWeights: [1, -1] }, /groupWeights\[1\] is -1/],
  [{ lambda: 1 }, /problem.lambda is not a known option/],
])("%j is refused", (change, message) => {
  expect(() =>
    solveGroupLasso({
      X: [
        [1, 2],
        [3, 4],
      ],
      y: [1, 2],
      beta: 1,
      ...change,
    }),
  ).toThrow(message);
});
