import { configure, matmul, randn, tensor, zeros } from "convexnet";
import fc from "fast-check";
import { copyInto, keep } from "../../src/tensor/compute/elementwise.js";
import { multiplyInto, transposed } from "../../src/tensor/compute/matmul.js";
import { scoped, Workspace } from "../../src/tensor/memory/arena.js";
import { expectClose, flat, LAYOUTS, onEachBackend } from "../support/tensors.js";

function naiveProduct(a, b) {
  const [rows, columns] = [a.toArray(), transposed(b).toArray()];
  return rows.flatMap((row) => columns.map((column) => row.reduce((total, value, p) => total + value * column[p], 0)));
}

const layout = fc.constantFrom(...Object.values(LAYOUTS));
const side = fc.oneof(fc.integer({ min: 0, max: 3 }), fc.integer({ min: 0, max: 21 }));

beforeAll(() => configure({ threads: 1 }));

onEachBackend(() => {
  test("matmul is right for every small shape and layout", () => {
    const isRight = fc.property(side, side, side, layout, layout, (m, k, n, left, right) => {
      const [a, b] = [left([m, k], 1), right([k, n], 2)];
      const product = matmul(a, b);
      expect(product.shape).toEqual([m, n]);
      expectClose(flat(product), naiveProduct(a, b));
    });
    fc.assert(isRight, { seed: 1, numRuns: 500 });
  });

  test.each([
    [131, 259, 9],
    [5, 3, 1030],
    [1030, 1027, 2],
    [2, 1100, 1027],
    [1030, 1, 1030],
    [1, 9000, 1],
    [4100, 5, 1],
    [1, 7, 4100],
    [9, 4200, 1],
  ])("matmul is right across the edges of blocks at %i×%i×%i", (m, k, n) => {
    for (const make of [LAYOUTS.rowMajor, LAYOUTS.transposed]) {
      const [a, b] = [make([m, k], 1), make([k, n], 2)];
      expectClose(matmul(a, b).data, naiveProduct(a, b), 1e-11);
    }
  });

  test("operands in the heap give the same bits, into an output of any layout, and can accumulate", () => {
    const isSame = fc.property(side, side, side, layout, fc.boolean(), (m, k, n, outLayout, byColumn) => {
      const workspace = new Workspace();
      const resident = (x) =>
        copyInto(byColumn ? transposed(workspace.zeros(x.shape.toReversed())) : workspace.zeros(x.shape), x);
      const make = byColumn ? LAYOUTS.transposed : LAYOUTS.rowMajor;
      const [a, b, out] = [make([m, k], 1), make([k, n], 2), outLayout([m, n], 3)];
      expect(scoped(() => keep(matmul(resident(a), resident(b)))).data).toEqual(matmul(a, b).data);
      const expected = flat(out).map((value, i) => value + matmul(a, b).data[i]);
      expectClose(flat(multiplyInto(resident(out), resident(a), resident(b), true)), expected);
      expectClose(flat(multiplyInto(out, a, b, true)), expected);
      workspace.release();
    });
    fc.assert(isSame, { seed: 2, numRuns: 200 });
  });

  test("an infinity reaches only its own row", () => {
    const a = randn([5, 3]);
    a.data[13] = Number.POSITIVE_INFINITY;
    expect(
      matmul(a, randn([3, 5]))
        .toArray()
        .map((row) => row.some(Number.isFinite)),
    ).toEqual([true, true, true, true, false]);
  });
});

test("a vector loses its axis, as in NumPy", () => {
  const a = tensor([
    [1, 2],
    [3, 4],
  ]);
  expect(matmul(a, [1, 10]).toArray()).toEqual([21, 43]);
  expect(matmul([1, 10], a).toArray()).toEqual([31, 42]);
  expect(matmul([1, 10], [2, 3]).toArray()).toBe(32);
});

test("mismatched shapes are named", () => {
  expect(() => matmul(zeros([2, 3]), zeros([2, 3]))).toThrow(/a has shape \[2, 3\] and b has shape \[2, 3\]/);
  expect(() => matmul(2, zeros([2, 3]))).toThrow(RangeError);
  expect(() => matmul(zeros([1e5, 0]), zeros([0, 1e5]))).toThrow(/expected at most/);
});
