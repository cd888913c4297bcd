import { add, grad, matmul, mul, randn, slice, square, sum, tensor, transpose, zeros } from "convexnet";
import { cwiseOp, toNdarray } from "convexnet/ndarray";
import cwise from "cwise";
import ndarray from "ndarray";

// cwise takes a body's source, which as text is safe from linters and coverage tools.
const kernel = (names, body) =>
  cwise({ args: names.split(",").map(() => "array"), body: `function (${names}) { ${body} }` });
const forward = kernel("y, a, b", "y = a * a * b");
const backward = kernel("da, db, dy, a, b", "da = 2 * a * b * dy; db = a * a * dy");
const op = cwiseOp({ forward, backward });

test("toNdarray shares the storage of a view, and nothing else", () => {
  const whole = randn([4, 5]);
  const part = transpose(slice(whole, [1, 2]));
  const array = toNdarray(part);
  expect(array.get(2, 1)).toBe(whole.get(2, 4));
  array.set(0, 0, 7);
  expect(whole.get(1, 2)).toBe(7);
  array.shape[0] = 99;
  expect(part.shape).toEqual([3, 3]);
  expect(toNdarray(tensor(3)).get()).toBe(3);
});

test("an ndarray with reversed, stepped and swapped axes is a matrix", () => {
  const array = ndarray(
    Int16Array.from({ length: 30 }, (_, i) => i),
    [5, 6],
  )
    .step(-2, 2)
    .transpose(1, 0);
  const rows = [0, 1, 2].map((i) => [0, 1, 2].map((j) => array.get(i, j)));
  expect(tensor(array).toArray()).toEqual(rows);
  expect(matmul(array, array).toArray()).toEqual(matmul(rows, rows).toArray());
});

test.each([
  [
    [3, 4],
    [3, 4],
  ],
  [[3, 1], [4]],
  [[], [2, 2]],
  [[], []],
  [[0, 3], [3]],
])("cwiseOp on shapes %j and %j has the value and gradients of the same formula in ops", (shapeA, shapeB) => {
  const inputs = [transpose(randn(shapeA.toReversed(), { seed: 1 })), randn(shapeB, { seed: 2 })];
  const results = [op, (a, b) => mul(square(a), b)].map((f) => {
    const gradients = grad(([a, b]) => sum(square(add(f(a, b), 1))))(inputs);
    return [f(...inputs), ...gradients];
  });
  for (const [i, actual] of results[0].entries()) {
    const expected = results[1][i];
    expect(actual.shape).toEqual(expected.shape);
    expect(sum(square(add(actual, mul(expected, -1)))).item()).toBeLessThan(1e-24);
  }
});

test("a second derivative is refused, not zero", () => {
  expect(() => grad(grad((x) => op(x, 2)))(tensor(3))).toThrow(/no second derivative/);
  expect(grad((x) => op(x, 2))(tensor(3)).item()).toBe(12);
});

test.each([
  [() => toNdarray([1, 2]), /tensor is of type object/],
  [() => cwiseOp(), /kernels.forward is not a cwise kernel/],
  [() => cwiseOp({ forward, backward: (_a, _b, _c, _d, _e) => 0 }), /kernels.backward is not a cwise kernel/],
  [() => cwiseOp({ forward, backward: forward }), /takes 3 arrays; expected 5/],
  [() => cwiseOp({ forward, backward, bakward: 1 }), /bakward is not a known option/],
  [() => op(1), /got 1 inputs; expected 2/],
  [() => op(zeros([2]), zeros([3])), /shape/],
  [() => op(Number.NaN, 1), /NaN/],
])("bad arguments are refused (%#)", (call, message) => {
  expect(call).toThrow(message);
});
