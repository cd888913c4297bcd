import { concat, ones, randn, reshape, slice, tensor, transpose, zeros } from "convexnet";
import { openSequences, readMatrix, readVector } from "../../src/tensor/arguments.js";

const ROWS = [
  [1, 2, 3],
  [4, 5, 6],
];

test.each([
  ["arrays", ROWS],
  ["typed rows", ROWS.map((row) => Int16Array.from(row))],
  ["tensor rows", ROWS.map((row) => tensor(row))],
  ["bytes and a shape", { data: Uint8Array.of(1, 2, 3, 4, 5, 6), shape: [2, 3] }],
  ["columns", { data: Float32Array.of(1, 4, 2, 5, 3, 6), shape: [2, 3], stride: [1, 2] }],
  ["negative strides", { data: Float64Array.of(6, 5, 4, 3, 2, 1, 0), shape: [2, 3], stride: [-3, -1], offset: 5 }],
])("a matrix is read from %s", (_, matrix) => {
  expect(readMatrix(matrix, "X").toArray()).toEqual(ROWS);
  expect(tensor(matrix).toArray()).toEqual(ROWS);
});

test.each([
  [[ROWS[0], [4, NaN, 6]], RangeError, "X[1][1] is NaN; expected a finite number"],
  [[ROWS[0], [4, "5", 6]], TypeError, 'X[1][1] is "5"; expected a finite number'],
  [[ROWS[0], [4, 5]], RangeError, "X[1] has 2 values; expected 3"],
  [[ROWS[0], new Array(3)], TypeError, "X[1][0] is undefined"],
  [[1, 2], TypeError, "X[0] is 1"],
  [null, TypeError, "X is null"],
  [zeros([3]), RangeError, "X has shape [3]"],
  [{ data: Float32Array.of(1, Infinity), shape: [1, 2] }, RangeError, "X[0][1] is Infinity"],
  [{ data: new Uint8Array(5), shape: [2, 3] }, RangeError, "X.data has 5 values; expected 6"],
  [{ data: new Uint8Array(6), shape: [2, 3], offset: 1 }, RangeError, "X reaches data[6]"],
  [{ data: new BigInt64Array(1), shape: [1, 1] }, TypeError, "X[0][0] is 0n"],
])("bad matrix %# is refused with its place", (matrix, kind, message) => {
  expect(() => readMatrix(matrix, "X")).toThrow(kind);
  expect(() => readMatrix(matrix, "X")).toThrow(message);
});

test("a reader's result is a copy", () => {
  const values = Float64Array.of(1, 2);
  readVector(values, "y").fill(0);
  tensor(values).data.fill(0);
  tensor(values, [1, 2]).data.fill(0);
  expect([...values]).toEqual([1, 2]);
});

test("sequences may differ in length", () => {
  const table = openSequences([[1], [], [2, 3]], "sequences");
  expect([0, 1, 2].map((row) => table.rowLength(row))).toEqual([1, 0, 2]);
});

test("a shape past the limit is refused before anything is allocated", () => {
  expect(() => zeros([2 ** 16, 2 ** 16])).toThrow(/expected at most 2147483647/);
  expect(() => ones([1.5])).toThrow("shape[0] is 1.5");
  expect(() => tensor([1, 2, 3], [2, 2])).toThrow("values has 3 values; expected 4");
});

test("randn is standard normal, repeats for one seed, and is unrelated for the next", () => {
  const count = 40_000;
  const [a, again, b] = [1, 1, 2].map((seed) => randn([count], { seed }).data);
  const average = (term) => a.reduce((total, value, i) => total + term(value, i), 0) / count;
  expect(Buffer.from(a.buffer).equals(Buffer.from(again.buffer))).toBe(true);
  // Each bound is some four standard errors.
  expect(Math.abs(average((x) => x))).toBeLessThan(0.02);
  expect(Math.abs(average((x) => x * x) - 1)).toBeLessThan(0.03);
  expect(Math.abs(average((x) => x ** 4) - 3)).toBeLessThan(0.2);
  expect(Math.abs(average((x, i) => x * b[i]))).toBeLessThan(0.02);
});

describe("views", () => {
  const x = tensor(ROWS);

  test("share their data, and rearrange as NumPy does", () => {
    for (const view of [transpose(x), reshape(x, [-1]), slice(x, [1])]) expect(view.data).toBe(x.data);
    expect(reshape(transpose(x), [-1]).toArray()).toEqual([1, 4, 2, 5, 3, 6]);
    expect(slice(x, [-1, 1], [2, -1]).toArray()).toEqual([[5]]);
    expect(transpose(reshape(x, [1, 2, 3]), [2, 0, 1]).toArray()).toEqual([[[1, 4]], [[2, 5]], [[3, 6]]]);
    expect(concat([x, [[7], [8]]], -1).toArray()).toEqual([
      [1, 2, 3, 7],
      [4, 5, 6, 8],
    ]);
  });

  test("refuse what does not fit", () => {
    expect(() => reshape(x, [4, -1])).toThrow("expected one with the 6 entries of x");
    expect(() => slice(x, [0, 4])).toThrow("slice: begin[1] is 4");
    expect(() => transpose(x, [0, 0])).toThrow("expected each of the 2 axes once");
    expect(() => concat([x, [[1, 2]]])).toThrow("tensors[1] has shape [1, 2]");
    expect(() => x.get(2, 0)).toThrow("index 0 is 2");
    expect(() => x.item()).toThrow("expected one entry");
  });
});
