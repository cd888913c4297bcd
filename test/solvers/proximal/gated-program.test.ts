import { tensor } from "convexnet";
import { dot, FORMS } from "../../../conformance/proximal-answer.js";
import { Random } from "../../../src/common/random.js";
import { runTask } from "../../../src/common/task.js";
import { prepareGated } from "../../../src/solvers/proximal/gated-program.js";
import { LOSSES } from "../../../src/solvers/proximal/loss-table.js";
import { Cone } from "../../../src/solvers/proximal/penalties/cone.js";
import { SampleMerger } from "../../../src/solvers/proximal/samples.js";
import { normalRows, references } from "../../support/regression.js";

const TOLERANCE = 1e-6;

function prepare({ X, y, sampleWeights, gates, directions, ...specification }) {
  const merger = new SampleMerger(X.length, X[0].length, LOSSES[specification.loss].mergesRows);
  for (const [i, x] of X.entries()) {
    merger.row.set(x);
    merger.add(y[i], sampleWeights?.[i] ?? 1);
  }
  return prepareGated(merger.samples(), tensor(gates), {
    ...specification,
    directions: directions && tensor(directions),
  });
}

function solve(problem, settings = {}, start = undefined) {
  return runTask(prepare(problem).solveOnce(problem.beta, { tolerance: TOLERANCE, ...settings }, start));
}

const PLAIN_LOSSES = {
  squared: ([p], y) => (p - y) ** 2 / 2,
  logistic: ([p], y) => Math.log1p(Math.exp(p)) - y * p,
  softmax: (p, y) => Math.log(p.reduce((sum, logit) => sum + Math.exp(logit), 0)) - p[y],
};

/** The relaxed form's objective, in plain loops. */
function relaxedObjective({ X, y, gates, directions, loss, beta, linear }, weights) {
  const width = X[0].length;
  const vector = (index) => weights.subarray(index * width, (index + 1) * width);
  const outputs = Array.from(directions?.[0] ?? [1], (_, k) => k);
  let sum = 0;
  for (const [n, x] of X.entries()) {
    const values = gates.map((gate, i) => (dot(x, gate) >= 0 ? dot(x, vector(i)) : 0));
    const p = outputs.map(
      (k) =>
        dot(
          values,
          gates.map((_, i) => directions?.[i][k] ?? 1),
        ) + dot(x, vector(gates.length + k)),
    );
    sum += PLAIN_LOSSES[loss](p, y[n]) / X.length;
  }
  for (let i = 0; i < gates.length; i++) sum += beta * Math.hypot(...vector(i));
  for (const k of outputs) sum += beta * linear * Math.hypot(...vector(gates.length + k).subarray(0, -1));
  return sum;
}

const [[, { optimum, optimumWithLinear, linear, ...threeClasses }]] = references("softmax");

describe.each(FORMS)("the %s form under the softmax loss", (form) => {
  const problem = { ...threeClasses, loss: "softmax", form };

  test.each([
    ["without", undefined, optimum[form]],
    ["with", linear, optimumWithLinear[form]],
  ])("%s a linear term, it reaches Clarabel's optimum", (_, linear, expected) => {
    const { status, objective, lowerBound } = solve({ ...problem, linear });
    expect(status).toBe("optimal");
    expect(Math.abs(objective / expected - 1)).toBeLessThan(TOLERANCE);
    expect(lowerBound).toBeLessThanOrEqual(expected * (1 + 1e-9));
  });

  test("two classes are the logistic loss of their difference, also where the classes all but separate", () => {
    const y = problem.X.map(([a, b]) => Number(Math.abs(a) > b));
    const binary = { ...problem, y, beta: 1e-6 };
    const softmax = solve({ ...binary, directions: problem.gates.map(() => [-0.25, 0.75]) });
    const logistic = solve({ ...binary, loss: "logistic", directions: undefined });
    expect([softmax.status, logistic.status]).toEqual(["optimal", "optimal"]);
    expect(Math.abs(softmax.objective / logistic.objective - 1)).toBeLessThan(2 * TOLERANCE);
  });

  test("a prepared problem follows a path of β, also after a solve that had no time", () => {
    const prepared = prepare({ ...problem, linear });
    try {
      expect(runTask(prepared.solve(1, { tolerance: TOLERANCE, timeLimitMs: 0 })).status).toBe("timeLimit");
      for (const beta of [1, 0.03, 0.001, 0.01]) {
        const { status, objective } = runTask(prepared.solve(beta, { tolerance: TOLERANCE }));
        expect(status).toBe("optimal");
        expect(Math.abs(objective / solve({ ...problem, linear, beta }).objective - 1)).toBeLessThan(2 * TOLERANCE);
      }
    } finally {
      prepared.release();
    }
  });
});

/** Wide rows that mostly hold their column's background, as standardised pixels do. A Newton step on them is dear. */
function imageProblem(loss, inkShare, [rows, width, count] = [1200, 100, 11]) {
  const random = new Random(5);
  const pixel = (j) => (random.uniform() < inkShare ? random.normal() : 0) - 0.1 * (j % 3);
  const X = Array.from({ length: rows }, () => [...Array.from({ length: width - 1 }, (_, j) => pixel(j)), 1]);
  const gates = normalRows(random, count, width);
  const values = X.map((x) => Math.abs(dot(x, gates[0])) / 4 + x[0] + 0.3 * random.normal());
  const target = {
    squared: (value) => value,
    logistic: (value) => +(value > 1),
    softmax: (value) => +(value > 0.5) + +(value > 1.5),
  };
  const directions = loss === "softmax" ? normalRows(random, count, 3) : undefined;
  return { X, y: values.map(target[loss]), gates, directions, loss, form: "relaxed", beta: 0.02, linear: 1 };
}

test.each([
  ["squared", 0.15],
  ["logistic", 0.15],
  ["softmax", 0.15],
  ["logistic", 1],
])("sweeps alone certify a large relaxed program under the %s loss, with ink on %f of it", (loss, inkShare) => {
  const problem = imageProblem(loss, inkShare);
  const rough = solve(problem, { tolerance: 1e-3 });
  expect(rough.status).toBe("optimal");
  // Newton's method takes twice as many iterations.
  expect(rough.iterations).toBeLessThan(10);
  expect(rough.objective).toBeCloseTo(relaxedObjective(problem, rough.weights), 12);
  const fine = solve(problem, { tolerance: 1e-7 }, rough.weights);
  expect(fine.status).toBe("optimal");
  expect(rough.lowerBound).toBeLessThanOrEqual(relaxedObjective(problem, fine.weights));
});

test.each([
  ["exact", "squared", 0.15],
  ["exact", "softmax", 1],
  ["hinge", "logistic", 0.15],
])("the %s form on wide rows is certified under the %s loss with no projection on a cone", (form, loss, inkShare) => {
  const problem = { ...imageProblem(loss, inkShare, [200, 130, 3]), form, rho: 0.05, beta: 0.01, linear: 3 };
  const projections = jest.spyOn(Cone.prototype, "prox");
  const result = solve(problem);
  const calls = projections.mock.calls.length;
  projections.mockRestore();
  expect([result.status, calls]).toEqual(["optimal", 0]);

  const { X, gates, beta, rho } = problem;
  const [width, half] = [X[0].length, result.weights.length - gates.length * X[0].length];
  const net = result.weights.slice(0, half).map((weight, j) => weight - (result.weights[half + j] ?? 0));
  let objective = relaxedObjective(problem, net);
  for (const [i, gate] of gates.entries()) {
    const [v, w] = [0, half].map((start) => result.weights.subarray(start + i * width, start + (i + 1) * width));
    objective += beta * (Math.hypot(...v) + Math.hypot(...w) - Math.hypot(...net.subarray(i * width, (i + 1) * width)));
    const misses = X.flatMap((x) => [v, w].map((z) => Math.max(0, (dot(x, gate) >= 0 ? -1 : 1) * dot(x, z))));
    if (form === "exact") expect(Math.max(...misses)).toBeLessThan(1e-11);
    else objective += (rho * misses.reduce((sum, miss) => sum + miss)) / X.length;
  }
  expect(result.objective).toBeCloseTo(objective, 10);
});

test.each(["exact", "hinge"])("columns of zeros change the method, but not the optimum of the %s form", (form) => {
  const narrow = { ...imageProblem("squared", 1, [60, 25, 4]), form, rho: 0.05, beta: 0.01, linear: 3 };
  const widen = (rows) => rows.map((row) => [...Array(110).fill(0), ...row]);
  const [newton, splitting] = [narrow, { ...narrow, X: widen(narrow.X), gates: widen(narrow.gates) }].map((problem) =>
    solve(problem),
  );
  expect([newton.status, splitting.status]).toEqual(["optimal", "optimal"]);
  expect(splitting.lowerBound).toBeLessThanOrEqual(newton.objective);
  expect(newton.lowerBound).toBeLessThanOrEqual(splitting.objective);
});
