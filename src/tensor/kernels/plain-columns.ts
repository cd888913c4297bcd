/** The inner loops of the lasso. A `factor` is an upper triangle U with `step` entries between its rows. */
export interface ColumnKernels {
  /**
   * outUₖ ← outUₖ + aₖ·u and outVₖ ← outVₖ + aₖ·v, where aₖ starts at the index startsₖ + `shift`. Up to three entries
   * after the last of each output may be spoilt.
   */
  dotListed(
    length: number,
    count: number,
    starts: number,
    shift: number,
    u: number,
    v: number,
    outU: number,
    outV: number,
  ): void;
  /** x ← U⁻ᵀ·x. */
  substituteForward(size: number, factor: number, step: number, x: number): void;
  /** x ← U⁻¹·x. */
  substituteBack(size: number, factor: number, step: number, x: number): void;
}

export function plainColumnKernels(heap: Float64Array): ColumnKernels {
  return {
    dotListed(length, count, starts, shift, u, v, outU, outV) {
      for (let k = 0; k < count; k++) {
        const start = (heap[starts + k] | 0) + shift;
        let withU = 0;
        let withV = 0;
        for (let i = 0; i < length; i++) {
          withU += heap[start + i] * heap[u + i];
          withV += heap[start + i] * heap[v + i];
        }
        heap[outU + k] += withU;
        heap[outV + k] += withV;
      }
    },

    substituteForward(size, factor, step, x) {
      for (let i = 0, row = factor; i < size; i++, row += step) {
        heap[x + i] /= heap[row + i];
        const value = heap[x + i];
        if (value !== 0) for (let j = i + 1; j < size; j++) heap[x + j] -= value * heap[row + j];
      }
    },

    substituteBack(size, factor, step, x) {
      for (let i = size - 1, row = factor + i * step; i >= 0; i--, row -= step) {
        let rest = heap[x + i];
        for (let j = i + 1; j < size; j++) rest -= heap[row + j] * heap[x + j];
        heap[x + i] = rest / heap[row + i];
      }
    },
  };
}
