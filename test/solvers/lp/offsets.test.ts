import { solveLp } from "convexnet";
import { highsPeer } from "../../../bench/peers/lp.js";
import { awkwardProgram, disguised } from "../../../conformance/lp-families.js";
import { quantileRegression, REGRESSION_FORMS, schedule, shifted } from "../../../conformance/lp-offsets.js";
import { proofFaults } from "../../../conformance/lp-proof.js";

const SECONDS = 1.7e9;
const MILLISECONDS = 1.7e12;
const MICROSECONDS = 1.7e15;
const seeds = (count: number) => [...Array(count).keys()];

// highs is given each program without its offset, where its answer is not in question.
let highs;
beforeAll(async () => {
  highs = await highsPeer({ presolve: "off" });
});

test.each([1000, SECONDS, MILLISECONDS, MICROSECONDS])("a schedule that misses by 90 is infeasible at time %d", (T) => {
  const A = [
    [-1, 1],
    [1, 0],
    [0, 1],
  ];
  const program = { c: [0, 1], A, rowLower: [120, T, null], rowUpper: [null, null, T + 30] };
  expect(solveLp(program)).toMatchObject({ status: "infeasible", ray: Float64Array.of(1, 1, -1) });
  expect([...solveLp({ ...program, rowUpper: [null, null, T + 120] }).x]).toEqual([T, T + 120]);
});

test("the least absolute deviations of five points a second apart are 9", () => {
  const y = [7, 14, 12, 11, 9];
  const c = [0, 0, ...y.flatMap(() => [1, 1])];
  const A = y.map((_, i) => [1, MILLISECONDS + 1000 * i, ...y.flatMap((_, k) => (k === i ? [1, -1] : [0, 0]))]);
  const result = solveLp({ c, A, rowLower: y, rowUpper: y, colLower: c.map((cost) => (cost ? 0 : null)) });
  expect(result.status).toBe("optimal");
  expect(result.objective).toBeCloseTo(9, 9);
});

test("a line through points at Unix times is found, and bounds the objective", () => {
  const A = [0, 1].map((i) => [1, SECONDS + i]);
  const free = { A, colLower: [null, null] };
  expect([...solveLp({ ...free, c: [0, 0], rowLower: [5, 7], rowUpper: [5, 7] }).x]).toEqual([5 - 2 * SECONDS, 2]);
  const steepest = solveLp({ ...free, sense: "max", c: [0, 1], rowLower: [5, null], rowUpper: [null, 7] });
  expect(steepest).toMatchObject({ status: "optimal", objective: 2 });
});

test.each([SECONDS, SECONDS + 0.1, MILLISECONDS])("schedules keep their answers when moved to time %d", (origin) => {
  const statuses = seeds(40).map((seed) => {
    const program = schedule(2 + seed, seed);
    const expected = highs(program)();
    const moved = shifted(program, origin);
    const result = solveLp(moved);
    expect(result.status).toBe(expected.status);
    expect(proofFaults(moved, result)).toEqual([]);
    if (result.status === "optimal") expect(result.objective - origin).toBeCloseTo(expected.objective, 5);
    return result.status;
  });
  expect(new Set(statuses)).toEqual(new Set(["optimal", "infeasible"]));
});

test.each([SECONDS, MILLISECONDS])("awkward programs keep their answers when moved by %d", (origin) => {
  for (const seed of seeds(60)) {
    const program = awkwardProgram(seed, 3 + ((7 * seed) % 60), seed, [undefined, "costs", "rows"][seed % 3]);
    const expected = highs(program)();
    if (expected.status === "undecided") continue;
    const { status, x } = solveLp(shifted(program, origin));
    expect(status).toBe(expected.status);
    if (status !== "optimal") continue;
    const objective = x.reduce((sum, value, j) => sum + (value - origin) * program.c[j], program.offset);
    // Each entry of x is rounded at the size of the origin.
    expect(Math.abs(objective - expected.objective)).toBeLessThan(1e-13 * origin);
  }
});

describe.each(REGRESSION_FORMS)("quantile regressions in the form %s", (form) => {
  let optima: number[];
  beforeAll(() => {
    optima = seeds(24).map((seed) => highs(quantileRegression(form, 3 + seed, [0, 1], seed))().objective);
  });

  test.each([
    [SECONDS, 1],
    [SECONDS, 60],
    [MILLISECONDS, 1000],
    [MILLISECONDS, 1],
    [1.7e18, 1e9],
  ])("are solved from time %d in steps of %d", (origin, step) => {
    for (const [seed, optimum] of optima.entries()) {
      const { status, objective } = solveLp(quantileRegression(form, 3 + seed, [origin, step], seed));
      expect([status, objective]).toEqual(["optimal", expect.closeTo(optimum, 6)]);
    }
  });

  test("are solved in other units", () => {
    for (const [seed, optimum] of optima.entries()) {
      const { status, objective } = solveLp(disguised(quantileRegression(form, 3 + seed, [SECONDS, 1], seed), 3, seed));
      // The change of units rounds each time by 2e-7 of a step.
      expect([status, objective]).toEqual(["optimal", expect.closeTo(optimum, 3)]);
    }
  });

  test("are right or in trouble, where float64 can barely tell the times apart", () => {
    for (const [seed, optimum] of optima.entries()) {
      const { status, objective } = solveLp(quantileRegression(form, 3 + seed, [MICROSECONDS, 1], seed));
      if (status !== "numericalTrouble") expect([status, objective]).toEqual(["optimal", expect.closeTo(optimum, 6)]);
    }
  });
});

test("the precise method keeps to the iteration limit", () => {
  const program = quantileRegression("equalities", 30, [MILLISECONDS, 1], 1);
  const iterationLimit = solveLp(program).iterations - 1;
  expect(solveLp(program, { iterationLimit })).toMatchObject({ status: "iterationLimit", iterations: iterationLimit });
});

test("decimals that balance but for rounding are feasible at any size", () => {
  for (const size of [1, 1e6, 1e11]) {
    const amounts = [0.1, 0.2, 0.7].map((share) => size + share);
    const totals = [...amounts, amounts[0] + amounts[1] + amounts[2]];
    const A = [...amounts.map((_, i) => amounts.map((_, j) => +(i === j))), [1, 1, 1]];
    expect(solveLp({ c: [1, 1, 1], A, rowLower: totals, rowUpper: totals }).status).toBe("optimal");
  }
});

test("a bound of 1e20 or more is none, and one that nothing meets is refused", () => {
  expect(solveLp({ c: [1], colLower: [-1e30] }).status).toBe("unbounded");
  expect(solveLp({ c: [-1], A: [[1]], rowUpper: [1e20] }).status).toBe("unbounded");
  expect(solveLp({ c: [1], colLower: [-9e19] }).objective).toBe(-9e19);
  expect(() => solveLp({ c: [1], colLower: [Infinity] })).toThrow("colLower[0] is Infinity");
  expect(() => solveLp({ c: [1], A: [[1]], rowUpper: [-Infinity] })).toThrow("rowUpper[0] is -Infinity");
});
