import { join } from "node:path";
import { Icnn } from "convexnet";
import { exactValue, hardNetworkFaults } from "../../../conformance/network-answer.js";
import hardNetworks from "../../../conformance/sets/hard-networks.js";
import { Random } from "../../../src/common/random.js";
import { Polytope } from "../../../src/solvers/inference/polytope.js";
import { NetworkSearch } from "../../../src/solvers/inference/search/search.js";
import { dot, hardCase, listOf, plainLayers } from "../../support/networks.js";
import { expectClose } from "../../support/tensors.js";

const BOX = { lower: -1, upper: 1 };
const KINDS = [
  ["relu", 0],
  ["softplus", 0],
  ["elu", 0],
  ["squaredRelu", 0],
  ["relu", 0.1],
];

test.each(hardNetworks(join(__dirname, "../../fixtures/hard-networks")))("the hard network $name", ({ faults }) => {
  expect(faults()).toEqual([]);
});

test("seeded hard networks are settled, and no nearby problem's minimiser beats the bound", () => {
  for (let seed = 0; seed < 150; seed++) {
    const { layers, domain, linear } = hardCase(seed);
    expect({ seed, faults: hardNetworkFaults({ layers, domain }) }).toEqual({ seed, faults: [] });
    const f = Icnn.fromWeights(layers);
    const { lowerBound } = f.minimize({ domain });
    const other = f.minimize({ domain, linear: linear.map((_, i) => Math.sin(seed + i)) });
    const value = exactValue(layers, other.y);
    expect(lowerBound).toBeLessThanOrEqual(value + 1e-13 * Math.abs(value));
  }
});

test("a slope far below the rounding of its terms is followed", () => {
  // 1e13·|y₀ − y₁| − y₁ / 1000, which is least at (5, 5).
  const f = Icnn.fromWeights([
    {
      Wy: [
        [1, -1],
        [-1, 1],
      ],
    },
    { Wz: [[1e13, 1e13]], Wy: [[0, -1e-3]] },
  ]);
  const { status, y, value } = f.minimize({ domain: { lower: -5, upper: 5 } });
  expect({ status, y: [...y], value }).toEqual({ status: "optimal", y: [5, 5], value: -0.005 });
});

describe.each(KINDS)("%s with quadratic %d", (activation, quadratic) => {
  const solve = (layers, domain, factor = 1) =>
    Icnn.fromWeights(layers, { activation, quadratic: factor * quadratic }).minimize({ domain });
  const withOutput = (layers, change) => layers.with(-1, change(layers.at(-1)));

  test("a constant does not move the minimiser, nor a factor", () => {
    for (let seed = 0; seed < 6; seed++) {
      const layers = plainLayers(new Random(seed), 3, [12, 8]);
      const plain = solve(layers, BOX);
      for (const [factor, constant] of [
        [1, 1e10],
        [1e-3, -1e15],
        [1e-12, 0],
        [1e12, -1e12 * plain.value],
      ]) {
        const times = (rows) => rows.map((row) => row.map((weight) => factor * weight));
        const changed = withOutput(layers, ({ Wz, Wy, b }) => ({
          Wz: times(Wz),
          Wy: times(Wy),
          b: [factor * b[0] + constant],
        }));
        const { status, y, value, lowerBound } = solve(changed, BOX, factor);
        expect(status).toBe("optimal");
        expect(lowerBound).toBeLessThanOrEqual(value);
        expectClose(y, plain.y, 1e-3);
      }
    }
  });

  test("a constant that comes from a hidden unit does not move it either", () => {
    const [first, last] = plainLayers(new Random(1), 3, [20]);
    const bias = activation === "squaredRelu" ? 1e5 : 1e10;
    const raised = [
      { Wy: [...first.Wy, [0, 0, 0]], b: [...first.b, bias] },
      { ...last, Wz: [[...last.Wz[0], 1]] },
    ];
    const { status, y } = solve(raised, BOX);
    expect(status).toBe("optimal");
    expectClose(y, solve([first, last], BOX).y, 1e-3);
  });
});

test.each(["relu", "softplus", "elu"])("%s gives the same answer at Unix times", (activation) => {
  const T = 1.7e9;
  for (let seed = 0; seed < 10; seed++) {
    // Weights in 256ths and biases in 65536ths make the shift exact.
    const rounded = (x, grid) => Math.round(x * grid) / grid;
    const layers = plainLayers(new Random(seed), 3, [12, 8]).map(({ Wz, Wy, b }) => ({
      Wz,
      Wy: Wy.map((row) => row.map((weight) => rounded(weight, 256))),
      b: b.map((bias) => rounded(bias, 65536)),
    }));
    const at = (origin) => {
      const shifted = layers.map((layer) => ({
        ...layer,
        b: layer.b.map((bias, j) => bias - dot(layer.Wy[j], [origin, origin, origin])),
      }));
      const domain = { lower: origin - 2, upper: origin + 2, A: [[1, -1, 0]], rowLower: [0.5] };
      return Icnn.fromWeights(shifted, { activation }).minimize({ domain });
    };
    const [near, far] = [at(0), at(T)];
    expect({ seed, status: far.status }).toEqual({ seed, status: "optimal" });
    expect(far.lowerBound).toBeLessThanOrEqual(near.value + 1e-12);
    expect(far.y[0] - far.y[1]).toBeGreaterThanOrEqual(0.5 - 2e-5);
    expectClose([far.value], [near.value], 2e-6);
  }
});

test.each([0, 1.7e9, 1.7e12])("a schedule that is short by a tenth of a second is infeasible at time %d", (T) => {
  const f = Icnn.fromWeights([{ Wy: [[0, 1]] }]);
  const domain = (gap) => ({ lower: [T, null], upper: [null, T + 30], A: [[-1, 1]], rowLower: [gap] });
  expect(f.minimize({ domain: domain(30.1) }).status).toBe("infeasible");
  expect(f.minimize({ domain: domain(29.5) })).toMatchObject({ status: "optimal", value: T + 29.5 });
});

test("a bound that crosses the value is shown as it is, and is no proof", () => {
  const search = new NetworkSearch(Polytope.cube(1), { tolerance: 1e-9 });
  search.setScales({ steps: Float64Array.of(1), change: 1 });
  search.offer({ point: Float64Array.of(0), value: 1, valueTerms: 1 });
  search.raiseBound(1.001, 0, []);
  expect(search.result()).toMatchObject({ status: "numericalTrouble", value: 1, lowerBound: 1.001 });
});

test("the time limit and the reports hold while a point of the domain is sought", () => {
  const random = new Random(1);
  const f = Icnn.fromWeights(plainLayers(random, 20, [10]));
  const A = listOf(300, () => listOf(20, () => random.normal()));
  const inside = listOf(20, () => 3 * random.normal());
  const domain = { A, rowUpper: A.map((row) => dot(row, inside) + 1) };
  const reports = [];
  const stopped = f.minimize({ domain }, { timeLimitMs: 0, onProgress: (progress) => reports.push(progress) });
  expect(stopped).toMatchObject({ status: "timeLimit", value: Infinity, lowerBound: -Infinity });
  expect(reports).toEqual([{ iterations: 0, value: Infinity, lowerBound: -Infinity }]);
  expect(f.minimize({ domain }).status).toBe("optimal");
});
