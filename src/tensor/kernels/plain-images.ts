/** The kernels behind convolutions and pooling. */
export interface ImageKernels {
  /**
   * For each of `count` items, C ← C + A·B with A of m×k and B of k×n, where k > 0. An operand moves on by its step from
   * item to item, and has its entry (i, j) at the sum of entry i of one table and entry j of another. Entries of C may
   * coincide.
   */
  contract(
    count: number,
    m: number,
    n: number,
    k: number,
    c: number,
    cStep: number,
    cRows: number,
    cColumns: number,
    a: number,
    aStep: number,
    aRows: number,
    aDepths: number,
    b: number,
    bStep: number,
    bDepths: number,
    bColumns: number,
  ): void;
  /** The largest entry of each square window of some planes, and in `where` the index in `images` of the first such. */
  maxPool(
    firstPlane: number,
    planes: number,
    height: number,
    width: number,
    size: number,
    out: number,
    where: number,
    images: number,
  ): void;
}

/** The kernels with each operand in the given array: the one heap, or else arrays of their own. */
export function plainImageKernels(C: Float64Array, A = C, B = C, tables = C): ImageKernels {
  return {
    contract(count, m, n, k, c, cStep, cRows, cColumns, a, aStep, aRows, aDepths, b, bStep, bDepths, bColumns) {
      const depths = Int32Array.from(tables.subarray(aDepths, aDepths + k));
      const column = new Float64Array(k);
      for (let item = 0; item < count; item++, a += aStep, b += bStep, c += cStep) {
        for (let j = 0; j < n; j++) {
          for (let p = 0; p < k; p++) column[p] = B[b + tables[bDepths + p] + tables[bColumns + j]];
          for (let i = 0; i < m; i++) {
            const row = (a + tables[aRows + i]) | 0;
            let total = 0;
            for (let p = 0; p < k; p++) total += A[row + depths[p]] * column[p];
            C[c + tables[cRows + i] + tables[cColumns + j]] += total;
          }
        }
      }
    },
    // `out` is in C, `images` in A and `where` in B.
    maxPool(firstPlane, planes, height, width, size, out, where, images) {
      const [rows, columns] = [Math.floor(height / size), Math.floor(width / size)];
      for (let plane = firstPlane, to = plane * rows * columns; plane < firstPlane + planes; plane++) {
        for (let window = 0; window < rows * columns; window++, to++) {
          const corner = (plane * height + Math.floor(window / columns) * size) * width + (window % columns) * size;
          let best = corner;
          for (let row = corner; row < corner + size * width; row += width) {
            for (let at = row; at < row + size; at++) {
              if (A[images + at] > A[images + best] || Number.isNaN(A[images + at])) best = at;
            }
          }
          C[out + to] = A[images + best];
          B[where + to] = best;
        }
      }
    },
  };
}
