import { solveConvexRelu } from "convexnet";
import { convexReluFaults, FORMS, measureConvexRelu, problemOf } from "../../../conformance/proximal-answer.js";
import { normalRows, references, regressionData } from "../../support/regression.js";

function randomProblem(seed, form, loss, { rows = 40, columns = 3, gates = 9, beta = 1e-3 } = {}) {
  const { X, y, random } = regressionData(seed, rows, columns, loss);
  return { X, y, loss, form, beta, rho: 0.02, gates: normalRows(random, gates, columns) };
}

describe.each(FORMS)("the %s form", (form) => {
  test.each(references("convex-relu"))("%s: the optimum, and a valid bound all the way", (_, reference) => {
    const problem = { ...problemOf(reference), form };
    const optimum = reference.optimum[form];
    const bounds = [];
    const result = solveConvexRelu(problem, { onProgress: ({ lowerBound }) => bounds.push(lowerBound) });
    expect(convexReluFaults(problem, result, optimum)).toEqual([]);
    expect(Math.max(...bounds)).toBeLessThanOrEqual(optimum * (1 + 1e-9));
  });

  test("weighted, wide, binary and badly scaled problems are certified", () => {
    for (let seed = 0; seed < 16; seed++) {
      const size = { rows: [5, 50][seed % 2], columns: 1 + (seed % 7), beta: 10 ** -(1 + (seed % 5)) };
      const problem = randomProblem(seed, form, seed % 3 ? "squared" : "logistic", size);
      const changes = [(x) => x, (x) => Number(x > 0), (x, j) => x * 30 ** ((j % 3) - 1), (x) => x * 1e5];
      problem.X = problem.X.map((x) => x.map(changes[seed >> 2]));
      if (seed >> 2 === 3) problem.beta *= 1e5;
      problem.sampleWeights = problem.y.map((_, i) => [1, 0, 5][i % 3]);
      expect([seed, ...convexReluFaults(problem, solveConvexRelu(problem))]).toEqual([seed]);
    }
  });

  test("the data's units do not matter", () => {
    const problem = randomProblem(1, form, "squared");
    const [a, b] = [1e-90, 1e40];
    const X = problem.X.map((x) => x.map((value) => a * value));
    const scaled = { ...problem, X, y: problem.y.map((y) => b * y), beta: problem.beta * a * b, rho: problem.rho * b };
    expect(convexReluFaults(scaled, solveConvexRelu(scaled), solveConvexRelu(problem).objective * b * b)).toEqual([]);
  });

  test("a warm start saves iterations, and one from another form is safe", () => {
    const problem = randomProblem(2, form, "logistic");
    const cold = solveConvexRelu(problem);
    const warmStart = solveConvexRelu({ ...problem, beta: 1.02 * problem.beta });
    expect(solveConvexRelu(problem, { warmStart }).iterations).toBeLessThan(cold.iterations);
    const other = solveConvexRelu({ ...problem, form: form === "relaxed" ? "exact" : "relaxed" });
    expect(convexReluFaults(problem, solveConvexRelu(problem, { warmStart: other }), cold.objective)).toEqual([]);
  });
});

test("a solve that is cut short still keeps to its cones", () => {
  const problem = randomProblem(3, "exact", "squared");
  const result = solveConvexRelu(problem, { iterationLimit: 3 });
  const { objective, worstCosine } = measureConvexRelu(problem, result);
  expect(result.status).toBe("iterationLimit");
  expect(result.objective).toBeCloseTo(objective, 10);
  expect(worstCosine).toBeLessThan(1e-10);
});

// With the poster's sign the optima would be the same, and the violation would grow.
test("as rho grows, the hinge form goes from the relaxed to the exact one, and its violation falls to zero", () => {
  const problem = randomProblem(4, "hinge", "squared");
  const path = [0, 1e-3, 1e-2, 1e-1, 1, 1e4].map((rho) =>
    measureConvexRelu({ ...problem, rho }, solveConvexRelu({ ...problem, rho }, { tolerance: 1e-9 })),
  );
  for (let i = 1; i < path.length; i++) expect(path[i].violation).toBeLessThanOrEqual(path[i - 1].violation + 1e-9);
  expect(path[1].violation).toBeGreaterThan(0.1);
  expect(path.at(-1).violation).toBeLessThan(1e-9);
  expect(path[0].objective / solveConvexRelu({ ...problem, form: "relaxed" }).objective).toBeCloseTo(1, 5);
  expect(path.at(-1).objective / solveConvexRelu({ ...problem, form: "exact" }).objective).toBeCloseTo(1, 5);
});

test("a huge rho does not put a price on rounding", () => {
  const problem = { ...randomProblem(5, "exact", "squared"), rho: 1e300 };
  const hinge = solveConvexRelu({ ...problem, form: "hinge" });
  expect(convexReluFaults(problem, hinge, solveConvexRelu(problem).objective)).toEqual([]);
});

test.each([
  [{ form: "hinge" }, /problem.rho is undefined/],
  [{ gates: [[1, 2, 3]] }, /gates\[0\] has 3 values; expected 2/],
  [{ gates: [] }, /gates has 0 rows/],
  [{ form: "nonconvex" }, /problem.form is "nonconvex"/],
  [{ X: [Array(6000).fill(1)], gates: [Array(6000).fill(1)] }, /expected at most 0 for the exact form/],
])("bad problem %# is refused", (change, message) => {
  expect(() => solveConvexRelu({ X: [[1, 2]], y: [1], beta: 1, gates: [[1, 0]], ...change })).toThrow(message);
});
