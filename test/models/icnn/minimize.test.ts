import { Icnn, solveLp } from "convexnet";
import { highsPeer } from "../../../bench/peers/lp.js";
import { Random } from "../../../src/common/random.js";
import {
  dot,
  evaluate,
  inRawUnits,
  listOf,
  mixedCase,
  plainLayers,
  randomCase,
  resultFaults,
  spellOut,
} from "../../support/networks.js";
import { expectClose, onEachBackend } from "../../support/tensors.js";

const KINKED = ["relu", "relu", { negativeSlope: 0.2 }, { negativeSlope: 0.01 }, { negativeSlope: 1 }];
const SMOOTH = ["softplus", { softplusBeta: 0.1 }, { softplusBeta: 5 }, { softplusBeta: 100 }, { softplusBeta: 1e6 }];
const BOX = { lower: -1, upper: 1 };

const networkOf = ({ layers, activation, quadratic }) => Icnn.fromWeights(layers, { activation, quadratic });
const programOf = (problem) => networkOf(problem).toLp({ domain: problem.domain, linear: problem.linear });

/** Minimises, and checks the result against the function's definition and an expected status and optimum. */
function check(label, problem, expected, warmStart) {
  const result = networkOf(problem).minimize({ domain: problem.domain, linear: problem.linear, warmStart });
  const faults = resultFaults(problem, result);
  if (result.status !== expected.status) faults.push(`${result.status}, not ${expected.status}`);
  if (result.status === "optimal" && expected.objective !== undefined) {
    const factor = problem.factor ?? 1;
    const slack = 1e-8 * (1 + Math.abs(expected.objective));
    if (!(result.lowerBound / factor <= expected.objective + slack)) faults.push("the bound is above the optimum");
    if (!(Math.abs(result.value / factor - expected.objective) <= 100 * slack)) faults.push("the optimum differs");
  }
  expect(faults.map((fault) => `${label}: ${fault}`)).toEqual([]);
  return result;
}

let highs;
beforeAll(async () => {
  // Its presolve cannot tell unbounded from infeasible.
  const peer = await highsPeer({ presolve: "off" });
  highs = (program) => peer(program)();
});

describe("piecewise-linear networks", () => {
  onEachBackend(() => {
    test("agree with highs: cold, warm, and in raw units", () => {
      const seen = new Set();
      for (let seed = 0; seed < 300; seed++) {
        const problem = randomCase(seed, KINKED, seed < 280 ? 6 : 20);
        const expected = highs(programOf(problem));
        seen.add(expected.status);
        check(seed, problem, expected);
        check(`${seed}, raw`, inRawUnits(problem, seed), expected);
        const nearby = {
          domain: problem.domain,
          linear: problem.linear.map((slope, i) => slope + Math.sin(seed + i) / 3),
        };
        check(`${seed}, warm`, problem, expected, networkOf(problem).minimize(nearby));
      }
      expect([...seen].sort()).toEqual(["infeasible", "optimal", "unbounded"]);
    });
  });

  test("are not taken in by a far corner, where rounding swallows the value", () => {
    // |y₀ − y₁ − 1| + |y₀ − y₁ + 1| + |y₂ − 1|
    const Wy = [
      [1, -1, 0],
      [-1, 1, 0],
      [1, -1, 0],
      [-1, 1, 0],
      [0, 0, 1],
      [0, 0, -1],
    ];
    const f = Icnn.fromWeights([{ Wy, b: [-1, 1, 1, -1, -1, 1] }, { Wz: [[1, 1, 1, 1, 1, 1]] }]);
    for (const warmStart of [undefined, { y: [1e30, 1e30, 0] }]) {
      const { value, lowerBound } = f.minimize({ domain: { lower: 0, upper: [1e30, 1e30, 1.5] }, warmStart });
      expectClose([value, lowerBound], [2, 2]);
    }
  });

  test("agree with solveLp on toLp, whose first columns are a minimiser", () => {
    for (let seed = 1000; seed < 1200; seed++) {
      const problem = randomCase(seed, KINKED);
      const solved = solveLp(programOf(problem));
      check(seed, problem, solved);
      if (solved.status !== "optimal") continue;
      const y = solved.x.subarray(0, problem.linear.length);
      expectClose([evaluate(problem, y) + dot(problem.linear, y)], [solved.objective], 1e-6);
    }
  });

  test.each([
    [8, [64, 64]],
    [30, [100, 60]],
    [4, listOf(25, () => 6)],
  ])("find an interior optimum: %i inputs, hidden %j", (inputs, hidden) => {
    const layers = plainLayers(new Random(inputs), inputs, hidden);
    const problem = { layers, activation: "relu", domain: BOX, linear: listOf(inputs, () => 0) };
    const { y } = check("wide", problem, highs(programOf(problem)));
    expect(y.filter((entry) => Math.abs(entry) < 1).length).toBeGreaterThan(inputs / 2);
  });

  // At these seeds the start is optimal and degenerate, and the bound has far more rounding than the value.
  test.each([3839, 4459])("close the gap at an optimum of zero in large units (seed %i)", (seed) => {
    check(seed, inRawUnits(randomCase(seed, KINKED, 5), seed), { status: "optimal", objective: 0 });
  });

  test("finish by pivoting where every kink meets in one point", () => {
    const { iterations } = check("cone", randomCase(250, KINKED, 25), { status: "optimal", objective: 0 });
    expect(iterations).toBeLessThan(40);
  });

  test("need no pivot from their own minimiser, and few from a near one", () => {
    const f = Icnn.fromWeights(plainLayers(new Random(5), 12, [80, 80]));
    const cold = f.minimize({ domain: BOX });
    expect(f.minimize({ domain: BOX, warmStart: cold }).iterations).toBe(0);
    const linear = listOf(12, (i) => 1e-3 * Math.cos(i));
    expect(f.minimize({ domain: BOX, linear, warmStart: cold }).iterations).toBeLessThan(cold.iterations / 3);
  });
});

describe("softplus networks", () => {
  onEachBackend(() => {
    test("are solved whenever their ReLU twins are, cold, warm and in raw units, and no sample beats the bound", () => {
      for (let seed = 0; seed < 250; seed++) {
        const problem = randomCase(seed, SMOOTH);
        const twin = programOf({ ...problem, activation: "relu" });
        const { status, x } = solveLp(twin);
        const { y, value, lowerBound } = check(seed, problem, { status });
        if (status !== "optimal") continue;
        check(`${seed}, raw`, inRawUnits(problem, seed), { status, objective: value });
        check(`${seed}, warm`, problem, { status, objective: value }, { y: y.map((entry) => entry + 1) });
        for (const share of [1, 0.1, 1e-2, 1e-4]) {
          const point = y.map((entry, i) => entry + share * (x[i] - entry));
          const sample = evaluate(problem, point) + dot(problem.linear, point);
          expect(lowerBound).toBeLessThanOrEqual(sample + 1e-10 * (1 + Math.abs(sample)));
        }
      }
    });
  });

  test("leave no way down that highs can find along the gradient", () => {
    for (let seed = 0; seed < 40; seed++) {
      const random = new Random(seed);
      const f = Icnn.fromWeights(plainLayers(random, 6, [20, 20]), { activation: { softplusBeta: 4 } });
      const A = listOf(3, () => listOf(6, () => random.normal()));
      const domain = { ...BOX, A, rowLower: [0.2, null, -0.1], rowUpper: [0.2, -0.1, 0.1] };
      const { status, y } = f.minimize({ domain }, { tolerance: 1e-14 });
      const c = f.gradient([y]).data;
      const { lower, upper, rowLower, rowUpper } = spellOut(domain, 6);
      const best = highs({ sense: "min", c, offset: 0, A, rowLower, rowUpper, colLower: lower, colUpper: upper });
      expect(status).toBe("optimal");
      expect(dot(c, y) - best.objective).toBeLessThan(1e-6);
    }
  });

  const unit = Icnn.fromWeights([{ Wy: [[1]] }, { Wz: [[1]] }], { activation: "softplus" });

  test("reach the conjugate of softplus, which is the entropy", () => {
    for (const p of [1e-6, 0.3, 0.5, 0.999]) {
      const { status, value, lowerBound } = unit.minimize({ linear: [-p] });
      const entropy = -p * Math.log(p) - (1 - p) * Math.log(1 - p);
      expect(status).toBe("optimal");
      expect(lowerBound).toBeLessThanOrEqual(entropy);
      expectClose([value], [entropy], 1e-9);
    }
    expect(unit.minimize({ linear: [-1.001] }).status).toBe("unbounded");
  });

  test("come within the tolerance of an infimum that no point attains", () => {
    const { status, value, lowerBound } = unit.minimize();
    expect(status).toBe("optimal");
    expect(value).toBeLessThanOrEqual(1e-9);
    expect(lowerBound).toBeLessThanOrEqual(0);
  });

  test("are not stopped by a multiplier that is only rounding", () => {
    const activations = ["softplus", "softplus", 0.1, 5, 100, 1e4, 1e8].map((b) => (b > 0 ? { softplusBeta: b } : b));
    check(
      "warm",
      randomCase(7972, activations, 5),
      { status: "optimal", objective: -0.6807600782529544 },
      { y: [3, -2] },
    );
  });
});

describe("networks with activations by layer", () => {
  test("agree with highs on toLp if they are piecewise linear", () => {
    for (let seed = 0; seed < 60; seed++) {
      const problem = mixedCase(seed, KINKED, [0]);
      check(seed, problem, highs(programOf(problem)));
    }
  });

  test("are solved with any mix and quadratic, and no point of the domain beats the bound", () => {
    const seen = new Set();
    for (let seed = 0; seed < 200; seed++) {
      const problem = mixedCase(seed, ["relu", { negativeSlope: 0.2 }, "softplus", "elu", "squaredRelu"]);
      const { domain, linear } = problem;
      const result = networkOf(problem).minimize({ domain, linear });
      seen.add(result.status);
      expect({ seed, faults: resultFaults(problem, result) }).toEqual({ seed, faults: [] });
      if (result.status !== "optimal") continue;
      // The point of the domain that is nearest to a random one, and points on the way to it.
      const random = new Random(seed);
      const nearest = Icnn.fromWeights([{ Wy: [linear.map(() => 0)] }], { quadratic: 1 });
      for (const x of nearest
        .argmin(
          listOf(3, () => Array.from(result.y, (entry) => random.normal() - entry)),
          { domain },
        )
        .toArray()) {
        for (const share of [1, 1e-2, 1e-4]) {
          const point = result.y.map((entry, i) => entry + share * (x[i] - entry));
          const sample = evaluate(problem, point) + dot(linear, point);
          expect(result.lowerBound).toBeLessThanOrEqual(sample + 1e-10 * (1 + Math.abs(sample)));
        }
      }
    }
    expect([...seen].sort()).toEqual(["infeasible", "optimal", "unbounded"]);
  });

  test("tell a square that stops a ray from one that does not", () => {
    const f = Icnn.fromWeights([{ Wy: [[1, -1]] }, { Wz: [[1]] }], { activation: "squaredRelu" });
    expect(f.minimize({ linear: [-1, 0] }).status).toBe("unbounded");
    expectClose([f.minimize({ linear: [-1, 1] }).value], [-0.25], 1e-9);
  });
});

describe.each(["relu", { softplusBeta: 20 }])("with the activation %j", (activation) => {
  const problem = {
    layers: plainLayers(new Random(2), 10, [60, 60]),
    activation,
    domain: BOX,
    linear: listOf(10, () => 0),
  };
  const f = networkOf(problem);
  const best = () => f.minimize({ domain: BOX });

  test("huge bounds and far starts change nothing", () => {
    const rows = { A: [listOf(10, () => 1)], rowLower: [1], rowUpper: [1] };
    const expected = { status: "optimal", objective: f.minimize({ domain: { lower: 0, ...rows } }).value };
    for (const huge of [1e9, 1e30, Number.MAX_VALUE]) {
      const wide = { ...problem, domain: { lower: 0, upper: huge, ...rows } };
      check(huge, wide, expected);
      check(`${huge}, warm`, wide, expected, { y: listOf(10, (i) => huge / (1 + i)) });
    }
  });

  test.each([
    ["timeLimit", { timeLimitMs: 0 }],
    ["iterationLimit", { iterationLimit: 1 }],
  ])("%s gives a point of the domain and a valid bound", (status, options) => {
    const result = f.minimize({ domain: BOX }, options);
    expect(result.status).toBe(status);
    expect(result.y.every((entry) => Math.abs(entry) <= 1)).toBe(true);
    expectClose([result.value], [evaluate(problem, result.y)]);
    expect(result.value).toBeGreaterThan(best().value);
    expect(result.lowerBound).toBeLessThan(best().value);
  });

  test("a loose tolerance is met with no more work", () => {
    const loose = f.minimize({ domain: BOX }, { tolerance: 1e-2 });
    expect(loose.status).toBe("optimal");
    expect(loose.value - loose.lowerBound).toBeLessThanOrEqual(1e-2);
    expect(loose.iterations).toBeLessThanOrEqual(best().iterations);
  });

  test("onProgress may minimise too, or throw", () => {
    const reports = [];
    const onProgress = (progress) => reports.push({ ...progress, inner: f.minimize({ domain: "simplex" }).status });
    const result = f.minimize({ domain: BOX }, { onProgress });
    expect(reports[0]).toMatchObject({ iterations: 0, inner: "optimal" });
    expect(reports[0].lowerBound).toBeLessThanOrEqual(result.value);
    const stop = () => {
      throw new Error("stop");
    };
    expect(() => f.minimize({ domain: BOX }, { onProgress: stop })).toThrow("stop");
    expect(best()).toEqual(result);
  });

  test.each([
    { lower: 1, upper: 0 },
    { A: [listOf(10, () => 0)], rowLower: [1] },
    { lower: 0, A: [listOf(10, () => 1)], rowUpper: [-1e-6] },
  ])("an empty domain is infeasible: %j", (domain) => {
    expect(f.minimize({ domain })).toMatchObject({ status: "infeasible", value: Infinity, lowerBound: Infinity });
  });
});

test("a start that is already optimal needs no pivots, in float64 or in long arithmetic", () => {
  const f = Icnn.fromWeights([
    {
      Wy: [
        [0.3, 0.7],
        [0.9, 0.1],
      ],
      b: [1.1, 2.3],
    },
    { Wz: [[1.7, 0.6]], b: [-0.4] },
  ]);
  const { status, y, iterations } = f.minimize({ domain: { lower: 0, upper: 1 }, warmStart: { y: [0, 0] } });
  expect([status, [...y], iterations]).toEqual(["optimal", [0, 0], 0]);
});
