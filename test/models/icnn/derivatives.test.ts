import { concat, grad, Icnn, mul, neg, square, sum, tensor, transpose } from "convexnet";
import { Random } from "../../../src/common/random.js";
import { expectGradient } from "../../support/gradients.js";
import { dot, evaluate, listOf, mixedCase, plainLayers } from "../../support/networks.js";
import { expectClose, onEachBackend } from "../../support/tensors.js";

const ACTIVATIONS = ["relu", { negativeSlope: 0.2 }, "softplus", { softplusBeta: 4 }, "elu", "squaredRelu"];
const INPUTS = 3;
const STEP = 1e-6;

const normals = (random, rows, deviation = 1) => listOf(rows, () => listOf(INPUTS, () => deviation * random.normal()));
const asTensors = (layers) =>
  layers.map((layer) => Object.fromEntries(Object.entries(layer).map(([key, w]) => [key, tensor(w)])));

/** Two hidden layers with the given activations, as a function of the weights. */
function setting(activations, quadratic, seed) {
  const random = new Random(seed);
  const layers = plainLayers(random, INPUTS, [8, 6]);
  const described = (weights) => weights.map((layer, i) => (i < 2 ? { ...layer, activation: activations[i] } : layer));
  const build = (weights) => Icnn.fromWeights(described(weights), { quadratic });
  return { random, weights: asTensors(layers), build, network: { layers: described(layers), quadratic } };
}

describe.each(ACTIVATIONS.map((activation, i) => [activation, ACTIVATIONS[(i + 2) % 6]]))("%j, then %j", (...pair) => {
  const { random, weights, build, network } = setting(pair.slice(0, 2), 0.5, 1);
  const Y = normals(random, 5);
  const probe = tensor(normals(random, 5));

  test("apply gives the values, and it and gradient are differentiable by the points and the weights", () => {
    const values = build(weights).apply(Y);
    expect(values.shape).toEqual([5]);
    expectClose(
      values.data,
      Y.map((y) => evaluate(network, y)),
    );
    const tree = { weights, Y: tensor(Y) };
    expectGradient((at) => sum(square(build(at.weights).apply(at.Y))), tree, 1);
    expectGradient((at) => sum(mul(build(at.weights).gradient(at.Y), probe)), tree, 2);
    expectGradient((at) => sum(square(build(weights).gradient(at))), tensor(Y), 3);
  });

  test("hessian is the derivative of gradient, and is differentiable in turn", () => {
    const f = build(weights);
    const [y] = Y;
    const moved = (step) => f.gradient(y.map((_, i) => y.with(i, y[i] + step))).data;
    const [above, below] = [moved(STEP), moved(-STEP)];
    const hessian = f.hessian(y);
    expectClose(
      hessian.data,
      above.map((entry, i) => (entry - below[i]) / (2 * STEP)),
      1e-7,
    );
    expect(hessian.toArray()).toEqual(transpose(hessian).toArray());
    expectGradient((at) => sum(square(build(at.weights).hessian(at.y))), { weights, y: tensor(y) }, 4);
  });
});

const DOMAINS = [
  undefined,
  { lower: -0.3, upper: [0.4, 0.4, null] },
  "simplex",
  {
    lower: -1,
    upper: [1, 1, 1],
    A: [
      [1, 1, 0],
      [1, -2, 1],
    ],
    rowLower: [null, 0.1],
    rowUpper: [-0.1, 0.1],
  },
  { lower: [0.2, null, null], upper: [0.2, null, null] },
];

describe.each([
  [["softplus", "softplus"], 0.3],
  [["elu", "squaredRelu"], 0.3],
  [["relu", { negativeSlope: 0.2 }], 0.3],
  [["relu", "softplus"], 0.1],
  [["squaredRelu", "relu"], 0.1],
])("argmin of %j with quadratic %d", (activations, quadratic) => {
  test.each(DOMAINS.map((domain, seed) => [domain, seed]))("is differentiable over %j", (domain, seed) => {
    const { random, weights, build } = setting(activations, quadratic, seed);
    const probe = tensor(normals(random, 6));
    const loss = (at) => sum(mul(build(at.weights).argmin(at.linear, { domain }), probe));
    expectGradient(loss, { weights, linear: tensor(normals(random, 6, 0.2)) }, seed);
  });
});

test.each(["softplus", "relu"])("argmin of %s without quadratic is differentiable", (activation) => {
  const { random, weights, build } = setting([activation, activation], 0, 7);
  const loss = (at) => sum(square(build(at.weights).argmin(at.linear, { domain: { lower: -2, upper: 2 } })));
  expectGradient(loss, { weights, linear: tensor(normals(random, 6, 0.03)) }, 1);
});

test("argmin of an absolute value is soft thresholding, with its derivatives", () => {
  // |y − c| + ½·y² − x·y is least at c while |x − c| ≤ 1, and else at x ∓ 1.
  const shrink = ({ c, x }) =>
    Icnn.fromWeights([{ Wy: [[1], [-1]], b: concat([neg(c), c]) }, { Wz: [[1, 1]] }], { quadratic: 1 }).argmin(neg(x));
  const at = { c: tensor([0.5]), x: tensor([[-3], [0], [1.2], [4]]) };
  expectClose(shrink(at).data, [-2, 0.5, 0.5, 3]);
  const { c, x } = grad((variables) => sum(shrink(variables)))(at);
  expectClose([...c.data, ...x.data], [2, 1, 0, 0, 1]);
});

onEachBackend(() => {
  test("each row of argmin is as good as minimize's", () => {
    for (let seed = 0; seed < 30; seed++) {
      const problem = mixedCase(seed, ACTIVATIONS.slice(2 * (seed % 2)));
      const { layers, quadratic, domain } = problem;
      const f = Icnn.fromWeights(layers, { quadratic });
      const random = new Random(seed);
      const linear = listOf(6, () => problem.linear.map((slope) => slope + random.normal() / 2));
      const results = linear.map((row) => f.minimize({ domain, linear: row }));
      if (results.some(({ status }) => status !== "optimal")) {
        expect(() => f.argmin(linear, { domain })).toThrow(/unbounded below|has no point/);
        continue;
      }
      const values = f
        .argmin(linear, { domain })
        .toArray()
        .map((y, row) => evaluate(problem, y) + dot(linear[row], y));
      expectClose(
        values,
        results.map(({ value }) => value),
        1e-7,
      );
    }
  });
});

test.each([0.02, 1])("argmin follows a ReLU network from vertex to vertex, with slopes of size %d", (spread) => {
  const { random, weights, build, network } = setting(["relu", { negativeSlope: 0.1 }], 0, 2);
  const [f, linear, domain] = [build(weights), normals(random, 60, spread), DOMAINS[3]];
  const values = f
    .argmin(linear, { domain })
    .toArray()
    .map((y, row) => evaluate(network, y) + dot(linear[row], y));
  expectClose(
    values,
    linear.map((row) => f.minimize({ domain, linear: row }).value),
    1e-9,
  );
});

test("argmin inverts the gradient to nine digits", () => {
  const { random, weights, build } = setting(["softplus", "elu"], 0.05, 3);
  const Y = tensor(normals(random, 200, 2));
  const f = build(weights);
  expectClose(f.argmin(neg(f.gradient(Y))).data, Y.data, 5e-9);
  expect(f.argmin([]).shape).toEqual([0, INPUTS]);
});

describe("no gradient is lost in silence", () => {
  const { weights, build } = setting(["relu", "relu"], 0, 1);
  const domain = { lower: -1, upper: 1 };
  const point = [0.1, 0.2, 0.3];
  const under = (call, variables) => () => grad((traced) => tensor(Number(Boolean(call(traced)))))(variables);

  test.each([
    ["value", (y) => build(weights).value([y])],
    ["minimize's linear", (linear) => build(weights).minimize({ domain, linear })],
    ["minimize's bounds", (upper) => build(weights).minimize({ domain: { upper } })],
    ["argmin's bounds", (upper) => build(weights).argmin([point], { domain: { upper } })],
    ["apply of a list of rows", (y) => build(weights).apply([y])],
    ["fromWeights of a list of rows", (y) => Icnn.fromWeights([{ Wy: [y] }])],
  ])("%s refuses a traced tensor", (_, call) => {
    expect(under(call, tensor(point))).toThrow(/gradient/);
  });

  test.each([
    ["value", [point]],
    ["minimize", { domain }],
    ["toLp", { domain }],
    ["weights", undefined],
  ])("%s refuses traced weights, and works once the gradient is over", (method, argument) => {
    let f;
    const call = (traced) => {
      f = build(traced);
      return f[method](argument);
    };
    expect(under(call, weights)).toThrow("this call would lose it");
    expect(f[method](argument)).toEqual(build(weights)[method](argument));
  });

  test("argmin refuses a second derivative", () => {
    const f = Icnn.fromWeights([{ Wy: [[1]] }, { Wz: [[1]] }], { activation: "softplus", quadratic: 1 });
    const slope = grad((linear) => sum(f.argmin(linear)));
    expect(() => grad((linear) => sum(slope(linear)))(tensor([[0.3]]))).toThrow("no second derivative");
  });
});
