import * as cn from "convexnet";
import fc from "fast-check";
import { Random } from "../../src/common/random.js";
import { keep } from "../../src/tensor/compute/elementwise.js";
import { scoped } from "../../src/tensor/memory/arena.js";
import { Tensor } from "../../src/tensor/tensor.js";
import { expectClose, flat, LAYOUTS, onEachBackend } from "../support/tensors.js";

const UNARY = {
  neg: (x) => -x,
  abs: Math.abs,
  square: (x) => x * x,
  sqrt: Math.sqrt,
  exp: Math.exp,
  log: Math.log,
  relu: (x) => Math.max(x, 0),
  softplus: (x) => (x > 40 ? x : Math.log1p(Math.exp(x))),
  sigmoid: (x) => (x < -40 ? Math.exp(x) : 1 / (1 + Math.exp(-x))),
  tanh: Math.tanh,
};
const BINARY = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  maximum: Math.max,
};

const random = new Random(1);
const ARGUMENTS = [
  ...[0, 5e-324, 1e-310, 1, 0.5, 2, 709.7, 709.8, 745, 746, 1000, Number.MAX_VALUE, Infinity, NaN].flatMap((x) => [
    x,
    -x,
  ]),
  ...[1e-9, 0.3, 3, 200].flatMap((scale) => [...random.normals(2000, scale)]),
  ...random.normals(2000, 1e-3).map((x) => 1 + x),
  ...random.normals(2001, 200).map(Math.exp),
];

const layout = fc.constantFrom(...Object.values(LAYOUTS));
const shapes = fc.array(fc.integer({ min: 0, max: 5 }), { maxLength: 4 });
const indicesOf = (shape) =>
  shape.reduce((all, n) => all.flatMap((index) => Array.from({ length: n }, (_, i) => [...index, i])), [[]]);
const broadcastGet = (x, index) =>
  x.get(...x.shape.map((n, axis) => (n === 1 ? 0 : index[index.length - x.shape.length + axis])));
const shrunk = (shape) =>
  fc
    .tuple(fc.nat(shape.length), ...shape.map(() => fc.boolean()))
    .map(([drop, ...isOne]) => shape.map((n, axis) => (isOne[axis] ? 1 : n)).slice(drop));

onEachBackend(() => {
  test.each(Object.keys(UNARY))("%s is within four units in the last place over the whole range", (name) => {
    const { data } = cn[name](new Tensor(Float64Array.from(ARGUMENTS), [ARGUMENTS.length]));
    const wrong = ARGUMENTS.filter((x, i) => {
      const expected = UNARY[name](x);
      if (!Number.isFinite(expected)) return !Object.is(data[i], expected);
      return !(Math.abs(data[i] - expected) <= 4 * Number.EPSILON * Math.abs(expected) + 5e-324);
    });
    expect(wrong).toEqual([]);
  });

  test("binary ops broadcast tensors of any layout, in the heap or not", () => {
    const pairs = shapes.chain((shape) => fc.tuple(shrunk(shape), shrunk(shape)));
    const isRight = fc.property(
      fc.constantFrom(...Object.keys(BINARY)),
      pairs,
      layout,
      layout,
      (name, pair, left, right) => {
        const [a, b] = [left(pair[0], 1), right(pair[1], 2)];
        const result = cn[name](a, b);
        expect(flat(result)).toEqual(
          indicesOf(result.shape).map((index) => BINARY[name](broadcastGet(a, index), broadcastGet(b, index))),
        );
        expect(scoped(() => keep(cn[name](cn.mul(a, 1), cn.transpose(cn.mul(cn.transpose(b), 1)))))).toEqual(result);
      },
    );
    fc.assert(isRight, { seed: 1, numRuns: 500 });
  });

  test("reductions agree with loops on any axis and layout", () => {
    const total = (values) => values.reduce((a, b) => a + b, 0);
    const reducers = {
      sum: total,
      mean: (values) => total(values) / values.length,
      max: (values) => Math.max(...values),
      logSumExp: (values) => Math.log(total(values.map(Math.exp))),
    };
    const filledShapes = fc.array(fc.integer({ min: 1, max: 10 }), { minLength: 1, maxLength: 3 });
    const isRight = fc.property(
      fc.constantFrom(...Object.keys(reducers)),
      filledShapes,
      fc.nat(),
      layout,
      (name, shape, pick, make) => {
        const [x, axis] = [make(shape, 1), pick % shape.length];
        const lane = (index) => Array.from({ length: shape[axis] }, (_, i) => x.get(...index.toSpliced(axis, 0, i)));
        expectClose(
          flat(cn[name](x, axis - shape.length)),
          indicesOf(shape.toSpliced(axis, 1)).map(lane).map(reducers[name]),
        );
        expectClose([cn[name](x).toArray()], [reducers[name](flat(x))]);
      },
    );
    fc.assert(isRight, { seed: 2, numRuns: 300 });
  });

  test.each([
    [3, 9001],
    [3001, 3],
    [70, 130],
  ])("ops are right across the edges of blocks at %i×%i", (rows, columns) => {
    for (const make of Object.values(LAYOUTS)) {
      const [x, row, column] = [make([rows, columns], 1), make([columns], 2), make([rows, 1], 3)];
      const entries = x.toArray();
      const expected = entries.flatMap((values, i) =>
        values.map((value, j) => (value + row.get(j)) * column.get(i, 0)),
      );
      expectClose(cn.mul(cn.add(x, row), column).data, expected, 0);
      expectClose(
        cn.max(x, 1).data,
        entries.map((values) => Math.max(...values)),
        0,
      );
      expectClose(
        cn.sum(x, 0).data,
        entries[0].map((_, j) => entries.reduce((sum, values) => sum + values[j], 0)),
      );
    }
  });
});

test("an empty sum is 0, and the other empty reductions are refused", () => {
  expect(cn.sum(cn.zeros([0, 2]), 0).toArray()).toEqual([0, 0]);
  expect(cn.mean(cn.zeros([0, 2]), 1).shape).toEqual([0]);
  for (const reduce of [cn.mean, cn.max, cn.logSumExp]) expect(() => reduce(cn.zeros([0, 2]), 0)).toThrow(RangeError);
});

test("logSumExp takes entries that are masked by log(0)", () => {
  expect(
    cn
      .logSumExp(
        cn.log([
          [0, 1],
          [0, 0],
        ]),
        1,
      )
      .toArray(),
  ).toEqual([0, -Infinity]);
});

test("bad operands are named", () => {
  expect(() => cn.add(cn.zeros([2, 3]), cn.zeros([2]))).toThrow(/add: a has shape \[2, 3\] and b has shape \[2\]/);
  expect(() => cn.mul(1, NaN)).toThrow("mul: b is NaN; expected a finite number");
  expect(() => cn.exp("1")).toThrow(TypeError);
  expect(() => cn.sum(cn.zeros([2]), 1)).toThrow("sum: axis is 1; expected a whole number from -1 to 0");
});
