import { Icnn, loadModel, saveModel, solveLp, tensor } from "convexnet";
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

describe.each(["relu", { negativeSlope: 0.2 }, "softplus", { softplusBeta: 5 }, "elu", "squaredRelu"])(
  "%j",
  (activation) => {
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
  },
);

test("activations by layer and quadratic survive weights, JSON and a model file", () => {
  const [first, second, ...rest] = plainLayers(new Random(2), 3, [5, 4, 3]);
  const layers = [{ ...first, activation: "squaredRelu" }, { ...second, activation: { negativeSlope: 0.1 } }, ...rest];
  const options = { activation: "elu", quadratic: 0.5 };
  const f = Icnn.fromWeights(layers, options);
  const Y = listOf(20, (row) => listOf(3, (i) => 2 * Math.sin(7 * row + i * i)));
  expectClose(
    f.value(Y),
    Y.map((y) => evaluate({ layers, ...options }, y)),
  );
  const sent = JSON.parse(JSON.stringify({ layers: f.weights(), activation: f.activation, quadratic: f.quadratic }));
  expect(sent).toEqual({ layers, ...options });
  for (const again of [Icnn.fromWeights(structuredClone(f.weights()), options), loadModel(saveModel(f))]) {
    expect(again.value(Y)).toEqual(f.value(Y));
  }
});

test("a bound of 1e30 is none", () => {
  const f = Icnn.fromWeights(LAYERS);
  for (const domain of [{ lower: -1e30 }, { lower: [-1e20, 0] }, { A: [[1, 0]], rowLower: [-1e30] }]) {
    expect(f.minimize({ linear: [2, 0], domain }).status).toBe("unbounded");
    expect(solveLp(f.toLp({ linear: [2, 0], domain })).status).toBe("unbounded");
  }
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
  ["domain.lower is Infinity", call("minimize", { domain: { lower: Infinity } })],
  ["domain.upper[1] is -1e+30", call("minimize", { domain: { upper: [0, -1e30] } })],
  ["domain.rowLower[0] is Infinity", call("toLp", { domain: { A: [[1, 1]], rowLower: [Infinity] } })],
  ["options.quadratic is -1", build(LAYERS, { quadratic: -1 })],
  ['layers[0].activation is "tanh"', build([{ ...LAYERS[0], activation: "tanh" }, LAYERS[1]])],
  ['layers[1].activation is "relu"; expected none', build([LAYERS[0], { ...LAYERS[1], activation: "relu" }])],
  ["y has 1 value; expected 2", call("hessian", [1])],
  ["linear[0] has 1 value; expected 2", call("argmin", [[1]])],
  [
    "linear[1] leaves f(y) + linear·y unbounded below",
    call("argmin", [
      [0, 0],
      [2, 0],
    ]),
  ],
  ["domain has no point", call("argmin", [[0, 0]], { domain: { lower: 1, upper: 0 } })],
  ["options.lower is not a known option", call("argmin", [[0, 0]], { lower: 0 })],
  ["toLp: quadratic is 1", () => Icnn.fromWeights(LAYERS, { quadratic: 1 }).toLp()],
  [
    'the activation of layers[0] is "elu"',
    () => Icnn.fromWeights([{ ...LAYERS[0], activation: "elu" }, LAYERS[1]]).toLp(),
  ],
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
