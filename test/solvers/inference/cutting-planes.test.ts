import { minimizeByCuts } from "../../../src/solvers/inference/methods/cutting-planes.js";
import { Polytope } from "../../../src/solvers/inference/polytope.js";
import { NetworkSearch } from "../../../src/solvers/inference/search/search.js";

/** Minimises a function given by its value and gradient, from `start`. */
function minimize(value, gradient, domain, start) {
  const cutAt = (y) => {
    const slopeTerms = y.map(() => 1);
    return { point: y, value: value(y), drop: 0, slope: gradient(y), valueTerms: Math.abs(value(y)), slopeTerms };
  };
  const search = new NetworkSearch(domain, { tolerance: 1e-9 });
  const steps = search.y.map(() => 1);
  search.isLastResort = true;
  search.y.set(start);
  search.setScales({ steps, change: 10 });
  minimizeByCuts({ cutAt }, search, steps);
  return search.result();
}

const total = (y, term) => y.reduce((sum, entry, i) => sum + term(entry, i), 0);
const space = (size, rows) =>
  new Polytope(new Float64Array(size).fill(-Infinity), new Float64Array(size).fill(Infinity), rows);

function expectOptimum({ status, value, lowerBound }, optimum) {
  expect(status).toBe("optimal");
  expect(lowerBound).toBeLessThanOrEqual(optimum);
  expect(value).toBeGreaterThanOrEqual(optimum * (1 - 1e-12));
  expect(value - lowerBound).toBeLessThanOrEqual(1.01e-9 * optimum);
}

test("finds a smooth minimum in all of space, far outside the first box", () => {
  const value = (y) => 1 + total(y, (entry, i) => (i + 1) * (entry - 1000 * i) ** 2);
  const gradient = (y) => y.map((entry, i) => 2 * (i + 1) * (entry - 1000 * i));
  expectOptimum(minimize(value, gradient, space(4), [5, 5, 5, 5]), 1);
});

test("finds the centre of the simplex", () => {
  const result = minimize(
    (y) => total(y, Math.exp),
    (y) => y.map(Math.exp),
    Polytope.simplex(5),
    [1, 0, 0, 0, 0],
  );
  expectOptimum(result, 5 * Math.exp(1 / 5));
});

test("finds the nearest point of a half-space in the 1-norm", () => {
  const domain = space(3, [{ normal: Float64Array.of(1, 2, 4), lower: 6, upper: Infinity }]);
  expectOptimum(
    minimize(
      (y) => total(y, Math.abs),
      (y) => y.map(Math.sign),
      domain,
      [9, 9, 9],
    ),
    1.5,
  );
});

test("claims no optimum for a function without one", () => {
  const { status, lowerBound } = minimize(
    (y) => y[0],
    () => Float64Array.of(1),
    space(1),
    [0],
  );
  expect({ status, lowerBound }).toEqual({ status: "numericalTrouble", lowerBound: -Infinity });
});
