/** Each public call, with each of its arguments spoilt in turn, is refused in the library's words or has no NaN. */
import * as library from "convexnet";
import { isRefusal } from "./support/errors.js";
import { behaviour, MODEL_CASES, plain } from "./support/models.js";
import { spoil, strided } from "./support/spoil.js";

const { Icnn, tensor } = library;

function hasNaN(value) {
  return typeof value === "object" && value !== null ? Object.values(value).some(hasNaN) : Number.isNaN(value);
}

function faultOf(call, { spoilt, isWrong }) {
  try {
    const result = plain(call(...spoilt));
    return isWrong ? "accepted" : hasNaN(result) ? "a silent NaN" : undefined;
  } catch (error) {
    return isRefusal(error) ? undefined : `${error.name}: ${error.message}`;
  }
}

function sweep(call, args) {
  const given = JSON.stringify(args);
  const expected = plain(call(...args));
  const faults = [...spoil(args)].flatMap((attempt) => {
    const fault = faultOf(call, attempt);
    return fault === undefined ? [] : `${attempt.change}: ${fault}`;
  });
  expect(faults).toEqual([]);
  expect(JSON.stringify(args)).toBe(given);
  expect(plain(call(...strided(args)))).toEqual(expected);
}

const A = [
  [1, 2],
  [3, 4],
  [5, 7],
];
const a = tensor(A);
const limits = { tolerance: 1e-6, timeLimitMs: 60_000, onProgress: () => {} };
const bounds = { rowLower: [-9, -9, -9], rowUpper: [4, 6, 20], colLower: [0, 0], colUpper: [3, 5] };
const program = { sense: "max", c: [3, 2], offset: 1, A, ...bounds };
const sparse = { format: "csc", shape: [3, 2], starts: [0, 2, 3], indices: [0, 2, 1], values: [1, 2, 3] };
const regression = { X: A, y: [0, 1, 1], beta: 0.1, sampleWeights: [1, 2, 1] };
const layers = [
  { Wy: A, b: [0, -1, 1] },
  { Wz: [[1, 2, 0.5]], Wy: [[-3, -6]], b: [1] },
];
const file = library.saveModel(Icnn.fromWeights(layers));
const each = (names, ...argumentLists) => names.split(" ").flatMap((name) => argumentLists.map((args) => [name, args]));

const FUNCTIONS = [
  ...each(
    "tensor",
    [A],
    [
      [1, 2],
      [2, 1],
    ],
  ),
  ...each("zeros ones", [[2, 3]]),
  ...each("randn", [[2, 3], { seed: 1 }]),
  ...each("add sub mul div maximum", [a, a]),
  ...each("neg abs square exp relu softplus sigmoid tanh stopGradient", [a]),
  ...each("sum mean max logSumExp", [a, 0]),
  ...each("matmul", [a, library.transpose(a)]),
  ...each("conv2d", [library.randn([1, 2, 3, 3]), library.randn([1, 2, 2, 2]), { stride: 2, padding: 1 }]),
  ...each("maxPool2d", [library.randn([1, 2, 3, 3]), 2]),
  ...each("reshape", [a, [2, 3]]),
  ...each("slice", [a, [0, 1], [2, 2]]),
  ...each("transpose", [a, [1, 0]]),
  ...each("concat", [[a, a], 1]),
  ...each("solveLp", [program, { ...limits, basis: library.solveLp(program).basis }], [{ c: [1, 1], A: sparse }]),
  ...each("solveMip", [{ ...program, integers: [0] }, limits]),
  ...each("formatMps", [{ ...program, name: "p", rowNames: ["a", "b", "c"], colNames: ["x", "y"] }]),
  ...each("parseMps", [library.formatMps(program)]),
  ...each("solveGroupLasso", [{ ...regression, loss: "squared", groups: [[0], [1]], groupWeights: [1, 2] }, limits]),
  ...each("solveGroupLassoPath", [{ X: A, y: [0, 1, 1], intercept: true, betas: [0.1, 0.01] }, limits]),
  ...["exact", "relaxed", "hinge"].flatMap((form) =>
    each("solveConvexRelu", [
      {
        ...regression,
        loss: "logistic",
        gates: [
          [1, 0],
          [-2, 1.2],
        ],
        form,
        rho: 1,
      },
      limits,
    ]),
  ),
  ...each("saveModel", [Icnn.fromWeights(layers)]),
  ...each("loadModel", [file, Icnn]),
  ...each("readSafetensors", [file]),
];

const square = {
  forward: (x) => library.square(x),
  backward: (gradient, x) => library.mul(library.mul(gradient, x), 2),
};
const stepped = (make) => (options, gradient) => {
  const parameters = [tensor(A)];
  make(parameters, options).step(gradient);
  return parameters;
};
/** What returns a function is swept together with the call that follows. */
const WRAPPED = [
  ...["grad", "valueAndGrad"].map((name) => [name, (f, p) => library[name](f)(p), [(p) => library.sum(p), a]]),
  ...["sgd", "adaGrad", "adam"].map((name) => [name, stepped(library[name]), [{ learningRate: 0.1 }, [a]]]),
  // Below zero, NaN is their right answer.
  ...["sqrt", "log"].map((name) => [name, (x) => library[name](x === -1 ? 1 : x), [a]]),
  ["defineOp", (definition, x) => library.grad((w) => library.sum(library.defineOp(definition)(w)))(x), [square, a]],
  ["configure", (options) => library.configure(options), [{ backend: "simd", threads: 1 }]],
];

test.each(FUNCTIONS)("%s", (name, args) => sweep(library[name], args));
test.each(WRAPPED)("%s", (_, call, args) => sweep(call, args));

test("Tensor.get", () => sweep((...indices) => a.get(...indices), [1, 1]));

describe.each(["relu", { softplusBeta: 2 }, { negativeSlope: 0.1 }])("Icnn with %j", (activation) => {
  const f = Icnn.fromWeights(layers, { activation });
  const domain = { lower: [-1, -1], upper: 2, A: [[1, 1]], rowLower: [0], rowUpper: [1] };
  const minimum = (...args) => Icnn.fromWeights(...args).minimize({ domain });
  test("fromWeights", () => sweep(minimum, [layers, { activation }]));
  test.each([
    ["value", [A]],
    ["gradient", [A]],
    ["minimize", [{ domain, linear: [1, -1], warmStart: { y: [0.5, 0] } }, limits]],
    ...(activation.softplusBeta ? [] : [["toLp", [{ domain, linear: [1, -1] }]]]),
  ])("%s", (method, args) => sweep(f[method].bind(f), args));
});

describe.each(MODEL_CASES.filter(({ isSlow }) => !isSlow))("$name", ({ Model, options, data, calls }) => {
  const trained = (given, ...args) => behaviour(new Model(given).fit(...args), calls);
  // An option that is left out keeps its small value, since the defaults train for long.
  const withOptions = (given) => {
    const kept = Object.entries(new Model(given).options).filter(([key]) => given?.[key] !== undefined);
    return trained({ ...options, ...Object.fromEntries(kept) }, ...data);
  };
  test("options", () => sweep(withOptions, [options]));
  test("fit", () => sweep((...args) => trained(options, ...args), [...data, { validation: data, warmStart: false }]));
  test.each(Object.entries(calls))("%s", (method, args) => {
    const model = new Model(options);
    expect(() => model[method](...args)).toThrow(/not fitted/);
    sweep(model.fit(...data)[method].bind(model), args);
  });
});

test.each([
  [() => tensor({ data: [], shape: [1e12, 0] }), /values.shape .* at most/],
  [() => library.zeros([1e6, 1e6]), /at most 2147483647/],
  [() => library.add(library.zeros([1e5, 1]), library.zeros([1e5])), /at most 2147483647/],
  [() => new library.IcnnRegressor().fit(new Array(1e9), [1]), /X\[0\] is undefined/],
  [() => new library.IcnnClassifier().fit(A, new Array(1e9)), /labels has 1000000000 values/],
  [() => new library.IcnnClassifier({ hidden: [1e5, 1e5] }).fit(A, [0, 1, 0]), /hidden .* at most/],
  [() => new library.ConvexReluNet({ gates: 1e9 }), /options.gates/],
  [() => new library.ConvexAutoregressive({ window: 1e9 }), /options.window/],
])("an oversized input is refused before any work: %#", (call, message) => {
  expect(call).toThrow(message);
});

test("no public name is left out", () => {
  const swept = [...FUNCTIONS, ...WRAPPED].map(([name]) => name);
  const classes = MODEL_CASES.map(({ Model }) => Model.name);
  expect(new Set([...swept, ...classes, "Icnn", "Program", "Tensor", "engineInfo", "solveMipAsync"])).toEqual(
    new Set(Object.keys(library)),
  );
});
