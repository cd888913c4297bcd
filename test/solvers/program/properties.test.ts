import { highsPeer } from "../../../bench/peers/lp.js";
import { formatMps, parseMps } from "../../../src/index.js";
import { build, randomProgram, valueAt, writeOut } from "../../support/programs.js";

const KINKED = ["relu", { negativeSlope: 0.2 }];
const SMOOTH = ["softplus", { softplusBeta: 4 }];
const VIEWS = [
  { shift: 1.7e9, unit: 60 },
  { unit: 1e-6, factor: -1e6 },
  { unit: 1e6, factor: 1e-6 },
  { shift: -300, factor: 3 },
];

let highs;
beforeAll(async () => {
  highs = await highsPeer({ presolve: "off", mip_rel_gap: 1e-9 });
});

/** Solves a description in some units, and checks the point on the description's own numbers. */
function solve(description, view = {} as Record<string, number>) {
  const { factor = 1, constant = 0 } = view;
  const { plan, x, handles } = build(description, view);
  const result = plan.solve();
  const [objective, bound] = [result.objective, result.bound].map((value) => (value - constant) / factor);
  const point = x.map((expression) => result.value(expression));
  if (result.status === "optimal") {
    expect(valueAt(description.objective, point)).toBeCloseTo(objective, 6);
    for (const { formula, limit } of description.constraints)
      expect(valueAt(formula, point)).toBeLessThan(limit + 1e-6);
    for (const [j, { integer }] of description.variables.entries())
      if (integer) expect(point[j] % 1).toBeCloseTo(0, 20);
  }
  return { status: result.status, objective, bound, point, result, handles, plan };
}

function expectSame(ours, theirs, tolerance) {
  expect(ours.status).toBe(theirs.status);
  if (ours.status !== "optimal") return;
  const size = Math.max(1, Math.abs(theirs.objective));
  expect(Math.abs(ours.objective - theirs.objective)).toBeLessThan(tolerance * size);
  expect(ours.bound).toBeLessThan(theirs.objective + 1e-7 * size);
  expect(ours.objective - ours.bound).toBeLessThan(tolerance * size);
}

test.each([
  ["continuous", 60, false, 2e-6],
  ["integer", 16, true, 2e-4],
])("%s piecewise-linear programs agree with highs, in any units", (_, count, integers, tolerance) => {
  const statuses = new Set();
  for (let seed = 0; seed < count; seed++) {
    const description = randomProgram(seed, { activations: KINKED, integers });
    const reference = highs(writeOut(description))();
    for (const view of [{}, VIEWS[seed % 4]]) expectSame(solve(description, view), reference, tolerance);
    statuses.add(reference.status);
  }
  expect(statuses.size).toBe(integers ? 2 : 3);
});

test("an exported program has the same optimum, through an MPS file and highs", () => {
  for (let seed = 0; seed < 12; seed++) {
    const ours = solve(randomProgram(seed, { activations: KINKED, integers: seed % 2 === 1 }), { factor: -1 });
    const { status, objective } = highs(parseMps(formatMps(ours.plan.toLp())))();
    expectSame(ours, { status, objective: -objective }, 2e-4);
  }
});

test("smooth programs meet the optimality conditions, with the duals as multipliers", () => {
  let checked = 0;
  for (let seed = 0; checked < 20; seed++) {
    const description = randomProgram(seed, { activations: SMOOTH, squares: true });
    if (/"abs"|"max"/.test(JSON.stringify(description))) continue;
    const { status, point, result, handles } = solve(description);
    if (status !== "optimal") continue;
    checked++;
    const duals = handles.map((handle) => result.dual(handle));
    const lagrangian = (x) =>
      description.constraints.reduce(
        (total, { formula, limit }, i) => total - duals[i] * (valueAt(formula, x) - limit),
        valueAt(description.objective, x),
      );
    expect(lagrangian(point)).toBeCloseTo(result.objective, 7);
    for (const [i, { isEquation }] of description.constraints.entries()) {
      if (!isEquation) expect(duals[i]).toBeLessThanOrEqual(0);
    }
    for (const [j, { lower, upper }] of description.variables.entries()) {
      const [ahead, behind] = [1e-5, -1e-5].map((step) => lagrangian(point.with(j, point[j] + step)));
      if (point[j] !== lower) expect((ahead - behind) / 2e-5).toBeLessThan(1e-6);
      if (point[j] !== upper) expect((ahead - behind) / 2e-5).toBeGreaterThan(-1e-6);
    }
  }
});

test.each([false, true])("curved programs give one answer in any units (integers: %s)", (integers) => {
  for (let seed = 0; seed < (integers ? 8 : 40); seed++) {
    const description = randomProgram(seed, { activations: [...SMOOTH, "relu"], squares: true, integers });
    const reference = solve(description);
    expect(["optimal", "infeasible", "unbounded"]).toContain(reference.status);
    expectSame(solve(description, VIEWS[seed % 4]), reference, integers ? 2e-4 : 2e-6);
  }
});

test("a dual lies between the optimum's rates of change on either side", () => {
  let binding = 0;
  for (let seed = 0; seed < 30; seed++) {
    const description = randomProgram(seed, { activations: KINKED });
    const { status, result, handles, objective } = solve(description);
    for (const [i, own] of status === "optimal" ? description.constraints.entries() : []) {
      const dual = result.dual(handles[i]);
      binding += Number(dual !== 0);
      for (const step of [-1e-3, 1e-3]) {
        const constraints = description.constraints.with(i, { ...own, limit: own.limit + step });
        expect(solve({ ...description, constraints }).objective).toBeGreaterThan(objective + dual * step - 1e-9);
      }
    }
  }
  expect(binding).toBeGreaterThan(6);
});

test("the constraints of a conflict are infeasible together, and feasible without any one", () => {
  let conflicts = 0;
  for (let seed = 0; seed < 80; seed++) {
    const description = randomProgram(seed, { activations: KINKED });
    const { status, result, handles } = solve(description);
    const named = description.constraints.filter((_, i) => result.conflict.includes(handles[i]));
    expect(named.length > 0).toBe(status === "infeasible");
    if (named.length === 0) continue;
    conflicts++;
    const statusOf = (constraints) => highs(writeOut({ ...description, constraints }))().status;
    expect(statusOf(named)).toBe("infeasible");
    for (const i of named.keys()) expect(statusOf(named.toSpliced(i, 1))).not.toBe("infeasible");
  }
  expect(conflicts).toBeGreaterThan(2);
});
