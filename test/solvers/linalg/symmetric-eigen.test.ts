import { Random } from "../../../src/common/random.js";
import { runTask } from "../../../src/common/task.js";
import { eigensystem } from "../../../src/solvers/linalg/symmetric-eigen.js";
import { dotAt } from "../../../src/solvers/linalg/vectors.js";

test.each([
  [1, 1],
  [2, 2],
  [5, 0],
  [12, 3],
  [40, 60],
])("the eigenvectors of a Gram matrix of side %i and depth %i are orthonormal, and rebuild it", (size, depth) => {
  // The last row is zero, and the others differ in scale.
  const rows = new Random(size).normals(size * depth).map((x, at) => x * ((size - 1 - Math.floor(at / depth)) % 7));
  const gram = new Float64Array(size * size).map((_, at) =>
    dotAt(rows, Math.floor(at / size) * depth, rows, (at % size) * depth, depth),
  );
  const { values, vectors } = runTask(eigensystem(gram.slice(), size));
  const { data } = vectors;
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      const rebuilt = values.reduce((sum, value, k) => sum + value * data[k * size + i] * data[k * size + j], 0);
      expect(rebuilt).toBeCloseTo(gram[i * size + j], 9);
      expect(dotAt(data, i * size, data, j * size, size)).toBeCloseTo(Number(i === j), 12);
    }
  }
});
