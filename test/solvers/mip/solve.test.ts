import { type MipProgress, solveMip, solveMipAsync } from "convexnet";
import { resultFaults } from "../../../conformance/mip-answer.js";
import { generalAssignment, multipleKnapsack } from "../../../conformance/mip-families.js";
import { Budget } from "../../../src/common/budget.js";
import { runTask } from "../../../src/common/task.js";
import { LpBuilder } from "../../../src/solvers/lp/builder.js";
import { branchAndCut } from "../../../src/solvers/mip/branch-and-cut.js";
import { NodeQueue } from "../../../src/solvers/mip/search/nodes.js";

const textbook = {
  sense: "max" as const,
  c: [5, 4],
  offset: 1,
  A: [
    [6, 4],
    [1, 2],
  ],
  rowUpper: [24, 6],
  integers: [0, 1],
};
const branching = multipleKnapsack(7, 30, 1);

test("a textbook program, with and without its integers", () => {
  const result = solveMip(textbook);
  expect(result).toMatchObject({ status: "optimal", objective: 21, bound: 21, gap: 0, x: Float64Array.of(4, 0) });
  expect(solveMip({ ...textbook, integers: [] }).objective).toBeCloseTo(22, 9);
  expect(solveMip({ c: [], integers: [] })).toMatchObject({ status: "optimal", objective: 0 });
});

test.each([
  ["no whole number within the bounds", { c: [1], colLower: [0.2], colUpper: [0.8] }],
  ["an odd sum of even terms", { c: [1, 1], A: [[2, -2]], rowLower: [1], rowUpper: [1], colLower: [null, null] }],
  ["an unbounded relaxation", { c: [-1, 0], A: [[3, -3]], rowLower: [1], rowUpper: [2] }],
])("infeasible: %s", (_, program) => {
  const result = solveMip({ ...program, integers: [...program.c.keys()] });
  expect(result).toMatchObject({ status: "infeasible", objective: Infinity, x: new Float64Array() });
});

test("a trifle of a binary does not pay for a large constant", () => {
  for (const big of [1e6, 1e9, 1e12, 1e15]) {
    const program = {
      c: [1, 100],
      A: [
        [1, -big],
        [1, 0],
      ],
      rowLower: [null, 0.01],
      rowUpper: [0, null],
      integers: [1],
    };
    expect([...solveMip(program).x]).toEqual([0.01, 1]);
  }
});

test("the answer does not depend on the objective's unit", () => {
  const { objective } = solveMip(branching);
  for (const unit of [1e-9, Math.PI, 1e9]) {
    const scaled = solveMip({ ...branching, c: branching.c.map((cost) => unit * cost) });
    expect(scaled.objective / unit).toBeCloseTo(objective, 6);
  }
});

test("progress shows the incumbent, the bound and the nodes, and each moves one way", () => {
  const reports: MipProgress[] = [];
  const maximised = { ...branching, sense: "max" as const, c: branching.c.map((cost) => -cost) };
  const result = solveMip(maximised, { onProgress: (progress) => reports.push(progress) });
  expect(reports.length).toBeGreaterThan(1);
  for (const [k, report] of reports.entries()) {
    const next = reports[k + 1] ?? result;
    expect(next.objective).toBeGreaterThanOrEqual(report.objective);
    expect(next.bound).toBeLessThanOrEqual(report.bound);
    expect(next.nodes).toBeGreaterThanOrEqual(report.nodes);
  }
});

test("a solve can be stopped by a limit, an error or a signal, and the next is unharmed", async () => {
  const expected = solveMip(branching);
  expect(solveMip(branching, { timeLimitMs: 0 })).toMatchObject({
    status: "timeLimit",
    bound: -Infinity,
    gap: Infinity,
  });
  const stop = () => {
    throw new Error("enough");
  };
  expect(() => solveMip(branching, { onProgress: stop })).toThrow("enough");
  const controller = new AbortController();
  const aborted = solveMipAsync(branching, { signal: controller.signal });
  controller.abort(new Error("stop"));
  await expect(aborted).rejects.toThrow("stop");
  expect(await Promise.all([solveMipAsync(branching), solveMipAsync(branching)])).toEqual([expected, expected]);
});

test("a start is the first incumbent, and one that cannot be mended is ignored", () => {
  const program = generalAssignment(4, 15, 3);
  const { x, objective } = solveMip(program);
  expect(solveMip(program, { start: x, iterationLimit: 0 })).toMatchObject({ status: "iterationLimit", x, objective });
  expect(solveMip(program, { start: x.map(() => 1) }).objective).toBe(objective);
  const mixed = { c: [1, 3], A: [[1, 2]], rowLower: [5.5], integers: [1] };
  const objectives: number[] = [];
  solveMip(mixed, { start: [0, 1.9], onProgress: (progress) => objectives.push(progress.objective) });
  expect(objectives[0]).toBe(1.5 + 3 * 2);
});

test("the tree keeps within its memory limit, by going depth first", () => {
  const program = multipleKnapsack(15, 40, 2);
  const { adopt } = NodeQueue.prototype;
  let peak = 0;
  const spy = jest.spyOn(NodeQueue.prototype, "adopt").mockImplementation(function (this: NodeQueue, ...args) {
    adopt.apply(this, args);
    peak = Math.max(peak, this.bytes);
  });
  const free = solveMip(program);
  const limit = peak / 2;
  expect(limit).toBeGreaterThan(20_000);
  peak = 0;
  const tight = solveMip(program, { memoryLimitMb: limit / 2 ** 20 });
  spy.mockRestore();
  expect(tight).toMatchObject({ status: "optimal", objective: free.objective });
  expect(peak).toBeLessThanOrEqual(limit);
  const starved = solveMip(program, { memoryLimitMb: 1e-3 });
  expect(starved.status).toBe("iterationLimit");
  expect(resultFaults(program, starved, free)).toEqual([]);
});

test.each([
  [{ tolerance: -1 }, "options.tolerance"],
  [{ start: [1] }, "options.start"],
  [{ start: [1, Number.NaN] }, "options.start[1]"],
  [{ memoryLimitMb: 0 }, "options.memoryLimitMb"],
  [{ gap: 0.1 }, "options.gap"],
])("%j is refused by name", (options, name) => {
  expect(() => solveMip(textbook, options)).toThrow(name);
});

test.each([true, false])("lazy tangents find the nearest whole point under a row (repair: %s)", (repairs) => {
  const centre = [1.4, -2.3, 3.6];
  const builder = new LpBuilder();
  const points = centre.map(() => builder.addColumn(-5, 5));
  const heights = centre.map(() => builder.addColumn(0, Infinity, 1));
  builder.addRow(points, [2, 1, 2], -Infinity, 6);
  const square = (x: Float64Array, k: number) => (x[k] - centre[k]) ** 2;
  const separate = (x, _, addCut) => {
    for (const k of points) {
      const slope = 2 * (x[k] - centre[k]);
      if (x[heights[k]] < square(x, k) - 1e-8)
        addCut([heights[k], k], [1, -slope], square(x, k) - slope * x[k], Infinity);
    }
  };
  const repair = (x) => {
    for (const k of points) x[heights[k]] = square(x, k);
    return repairs;
  };
  const options = { tolerance: 1e-6, budget: new Budget(), lazy: { separate, repair } };
  const result = runTask(branchAndCut(builder.build(), points, options));
  expect(result.status).toBe("optimal");
  expect([...(result.x as Float64Array).subarray(0, 3)]).toEqual([1, -2, 3]);
  expect(result.objective).toBeCloseTo(0.61, 6);
});
