import { add, configure, grad, matmul, mul, randn, square, sum, tanh, tensor, transpose } from "convexnet";
import { cumulativeSum } from "../../src/autodiff/reductions.js";
import { sampledProduct, sparseLayer } from "../../src/autodiff/sparse.js";
import { Random } from "../../src/common/random.js";
import { PatternBuilder } from "../../src/tensor/compute/sparse.js";
import { scoped } from "../../src/tensor/memory/arena.js";
import { expectClose, flat, onEachBackend } from "../support/tensors.js";

function randomBits(rows, columns, seed) {
  const random = new Random(seed);
  return Array.from({ length: rows }, () => Array.from({ length: columns }, () => Number(random.uniform() < 0.3)));
}

function patternOf(bits) {
  const builder = new PatternBuilder();
  for (const row of bits) {
    for (const [j, bit] of row.entries()) if (bit) builder.add(j);
    builder.endRow();
  }
  return builder.finish(bits[0].length);
}

/** The value, the gradient, and the gradient of the gradient's square. */
function derivatives(f, at) {
  const squares = (list) => list.map((x) => sum(square(x))).reduce((a, b) => add(a, b));
  return [f(at), ...grad(f)(at), ...grad((x) => squares(grad(f)(x)))(at)].flatMap(flat);
}

onEachBackend(() => {
  describe.each([
    ["in the heap", scoped],
    ["in ordinary arrays", (body) => body()],
  ])("%s", (_, within) => {
    test.each([1, 16, 37])("sparse ops on %i columns agree with dense ones, and so do their derivatives", (width) => {
      const [A, B, C] = [randomBits(9, 5, 1), randomBits(9, 70, 2), randomBits(9, 4, 3)];
      const at = [5, 70, 4].map((rows, seed) => mul(0.2, randn([rows, width], { seed })));
      const lowerOnes = tensor(A.map((_, i) => A.map((_, j) => Number(j <= i))));
      const sparse = ([U, V, W]) => {
        const layer = sparseLayer([
          [patternOf(A), U],
          [patternOf(B), V],
        ]);
        return sum(square(sampledProduct(patternOf(C), tanh(cumulativeSum(layer)), W)));
      };
      const dense = ([U, V, W]) =>
        sum(square(mul(C, matmul(tanh(matmul(lowerOnes, add(matmul(A, U), matmul(B, V)))), transpose(W)))));
      expectClose(
        within(() => derivatives(sparse, at)),
        derivatives(dense, at),
        1e-10,
      );
    });
  });
});

test("any number of threads gives the same bits", () => {
  const [bits, W] = [randomBits(1500, 60, 1), randn([60, 57])];
  const f = (W) => sum(sampledProduct(patternOf(bits), tanh(sparseLayer([[patternOf(bits), W]])), W));
  const [one, ...many] = [1, ...Array(12).fill(3)].map((threads) => {
    configure({ threads });
    return scoped(() => flat(grad(f)(W)));
  });
  for (const result of many) expect(result).toEqual(one);
});
