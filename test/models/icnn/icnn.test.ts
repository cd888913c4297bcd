import { Icnn, tensor } from "convexnet";
import { Random } from "../../../src/common/random.js";
import { evaluate, listOf, plainLayers } from "../../support/networks.js";
import { expectClose } from "../../support/tensors.js";

/** |y₀| + |y₁ − 1|. */
const LAYERS = [
  {
    Wy: [
      [1, 0],
      [-1, 0],
      [0, 1],
      [0, -1],
    ],
    b: [0, 0, -1, 1],
  },
  { Wz: [[1, 1, 1, 1]] },
];

describe.each(["relu", { negativeSlope: 0.2 }, "softplus", { softplusBeta: 5 }])("%j", (activation) => {
  const random = new Random(1);
  const network = { layers: plainLayers(random, 3, [7, 5, 4]), activation };
  const f = Icnn.fromWeights(network.layers, { activation });
  const Y = listOf(300, () => listOf(3, () => 2 * random.normal()));

  test("value follows the definition", () => {
    expectClose(
      f.value(Y),
      Y.map((y) => evaluate(network, y)),
    );
    expect(f.value([])).toHaveLength(0);
  });

  test("gradient matches finite differences", () => {
    const at = (y, i, step) => evaluate(network, y.with(i, y[i] + step));
    const expected = Y.flatMap((y) => y.map((_, i) => (at(y, i, 1e-7) - at(y, i, -1e-7)) / 2e-7));
    expectClose(f.gradient(Y).data, expected, 1e-6);
    expect(f.gradient([]).shape).toEqual([0, 3]);
  });

  test("weights and activation give the same network back, and are copies", () => {
    const weights = f.weights();
    const again = Icnn.fromWeights(weights, { activation: f.activation });
    const before = f.value(Y);
    for (const { Wy, b } of weights) for (const entries of [Wy.data, b]) entries.fill(9);
    expect(again.value(Y)).toEqual(before);
    expect(f.value(Y)).toEqual(before);
  });
});

test("parts that are left out are zeros, and y is free", () => {
  const f = Icnn.fromWeights(LAYERS);
  expect(f.weights()[1]).toEqual({ Wz: tensor([[1, 1, 1, 1]]), Wy: tensor([[0, 0]]), b: Float64Array.of(0) });
  expect(f.minimize()).toMatchObject({ status: "optimal", y: Float64Array.of(0, 1), value: 0 });
  expect(f.minimize({ linear: [2, 0] })).toMatchObject({ status: "unbounded", value: -Infinity });
  expect(f.minimize({ linear: [2, 0], domain: { lower: [-3, null] } }).value).toBe(-3);
});

test("arguments are left as they were", () => {
  const problem = () => ({
    domain: { lower: Float64Array.of(1, 1), A: tensor([[1, 1]]), rowLower: Float64Array.of(5) },
    linear: Float64Array.of(0.5, 0),
    warmStart: { y: Float64Array.of(-9, -9) },
  });
  const given = problem();
  expect(Icnn.fromWeights(LAYERS).minimize(given).value).toBeCloseTo(4.5, 12);
  expect(given).toEqual(problem());
});

const build = (layers, options) => () => Icnn.fromWeights(layers, options);
const call =
  (method, ...args) =>
  () =>
    Icnn.fromWeights(LAYERS)[method](...args);

test.each([
  ["layers is an array of length 0", build([])],
  ["layers[1].Wz[0][2] is -1; expected at least 0", build([LAYERS[0], { Wz: [[1, 1, -1, 1]] }])],
  ["layers[1].Wz[0] has 3 values; expected 4", build([LAYERS[0], { Wz: [[1, 1, 1]] }])],
  ["layers[1].Wz is undefined", build([LAYERS[0], {}])],
  ["layers[0].Wy has 4 rows; expected 1", build([LAYERS[0]])],
  ["layers[0].Wz is", build([{ Wz: [[1]], Wy: [[1]] }])],
  ["layers[0].bias is not a known option", build([{ Wy: [[1]], bias: [0] }])],
  ["layers[0].b[0] is NaN", build([{ Wy: [[1]], b: [Number.NaN] }])],
  ['options.activation is "tanh"', build(LAYERS, { activation: "tanh" })],
  ["options.activation.negativeSlope is -0.1", build(LAYERS, { activation: { negativeSlope: -0.1 } })],
  ["options.activation.softplusBeta is 0", build(LAYERS, { activation: { softplusBeta: 0 } })],
  ["Y[0] has 3 values; expected 2", call("value", [[1, 2, 3]])],
  [
    "Y[1] makes the network overflow",
    call("value", [
      [0, 0],
      [1e308, 1e308],
    ]),
  ],
  ['domain is "box"', call("minimize", { domain: "box" })],
  ["domain.lowr is not a known option", call("minimize", { domain: { lowr: 0 } })],
  ["domain.lower is NaN", call("minimize", { domain: { lower: Number.NaN } })],
  ["domain.upper has 1 value; expected 2", call("minimize", { domain: { upper: [1] } })],
  ["domain.A is undefined", call("minimize", { domain: { rowUpper: [1] } })],
  ["linear has 1 value; expected 2", call("minimize", { linear: [1] })],
  ["warmStart.y has 1 value; expected 2", call("minimize", { warmStart: { y: [1] } })],
  ["problem.tolerance is not a known option", call("minimize", { tolerance: 1e-3 })],
  ["options.tolerance is 0", call("minimize", {}, { tolerance: 0 })],
  ['toLp: the activation is "softplus"', () => Icnn.fromWeights(LAYERS, { activation: "softplus" }).toLp()],
])("refuses: %s", (message, action) => {
  expect(action).toThrow(message);
});
