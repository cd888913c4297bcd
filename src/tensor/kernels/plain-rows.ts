/** Kernels on the rows of a row-major matrix. Each passes over the rows whose factor, or entry of the mask, is zero. */
export interface RowKernels {
  /** out ← out + factor·x. */
  addToRow(columns: number, out: number, factor: number, x: number): void;

  /** out ← out + Σ factorsᵢ·rowᵢ. */
  combineRows(rows: number, columns: number, out: number, matrix: number, step: number, factors: number): void;

  /** outᵢ ← rowᵢ·x, or 0 where maskᵢ is 0. */
  dotRows(rows: number, columns: number, out: number, matrix: number, step: number, x: number, mask: number): void;

  /** rowᵢ ← rowᵢ + factorsᵢ·x, and then normsᵢ ← ‖weights ∘ rowᵢ‖². */
  addToRows(
    rows: number,
    columns: number,
    matrix: number,
    factors: number,
    x: number,
    weights: number,
    norms: number,
  ): void;

  /** Lists each j from `first` up to `end` for which step·xⱼ ≥ aboveⱼ or −step·xⱼ ≥ belowⱼ, and returns how many. */
  listCrossings(
    first: number,
    end: number,
    list: number,
    step: number,
    x: number,
    above: number,
    below: number,
  ): number;
}

export function plainRowKernels(heap: Float64Array): RowKernels {
  return {
    listCrossings(first, end, list, step, x, above, below) {
      let count = 0;
      for (let j = first; j < end; j++) {
        const rise = step * heap[x + j];
        if (rise >= heap[above + j] || -rise >= heap[below + j]) heap[list + count++] = j;
      }
      return count;
    },

    addToRow(columns, out, factor, x) {
      for (let j = 0; j < columns; j++) heap[out + j] += factor * heap[x + j];
    },

    combineRows(rows, columns, out, matrix, step, factors) {
      for (let i = 0, row = matrix; i < rows; i++, row += step) {
        const factor = heap[factors + i];
        if (factor !== 0) for (let j = 0; j < columns; j++) heap[out + j] += factor * heap[row + j];
      }
    },

    dotRows(rows, columns, out, matrix, step, x, mask) {
      for (let i = 0, row = matrix; i < rows; i++, row += step) {
        let total = 0;
        if (heap[mask + i] !== 0) for (let j = 0; j < columns; j++) total += heap[row + j] * heap[x + j];
        heap[out + i] = total;
      }
    },

    addToRows(rows, columns, matrix, factors, x, weights, norms) {
      for (let i = 0, row = matrix; i < rows; i++, row += columns) {
        const factor = heap[factors + i];
        if (factor === 0) continue;
        let total = 0;
        for (let j = 0; j < columns; j++) {
          heap[row + j] += factor * heap[x + j];
          const weighted = heap[row + j] * heap[weights + j];
          total += weighted * weighted;
        }
        heap[norms + i] = total;
      }
    },
  };
}
