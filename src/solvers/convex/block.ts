import type { Workspace } from "../../tensor/arena.js";
import { engine } from "../../tensor/engine.js";
import { plainRowKernels, type RowKernels } from "../../tensor/kernels/plain-rows.js";
import { Tensor } from "../../tensor/tensor.js";

const { abs } = Math;

/** The most numbers in one block: 2 GiB. */
const MAX_SIZE = 2 ** 28;

/** `factors` and `norms` have an entry for each row of a matrix, and the others for each column. */
type Scratch = Record<"factors" | "spare" | "weights" | "norms", Float64Array>;

function indexOf(vector: Float64Array): number {
  return vector.byteOffset >>> 3;
}

/**
 * Named vectors, all zeros at first, on which the row kernels work in place: in the kernels' heap, or in one ordinary
 * array if that is full. The methods take these vectors or parts of them. A matrix is a vector, row after row.
 */
export class Block<Name extends string> {
  readonly vectors = {} as Record<Name, Float64Array>;
  private readonly kernels: RowKernels;
  private readonly isInHeap: boolean;

  constructor(workspace: Workspace, lengths: Record<Name, number>) {
    const entries = Object.entries(lengths) as [Name, number][];
    const size = entries.reduce((total, [, length]) => total + length + (length & 1), 0);
    if (size > MAX_SIZE)
      throw new RangeError(`the problem needs a table of ${size} numbers; expected at most ${MAX_SIZE}`);
    const { data, address } = workspace.zeros([size]);
    this.isInHeap = address >= 0;
    this.kernels = this.isInHeap ? engine().kernels : plainRowKernels(data);
    let start = 0;
    for (const [name, length] of entries) {
      this.vectors[name] = data.subarray(start, start + length);
      start += length + (length & 1);
    }
  }

  /** The start of a vector as a tensor, with `step` between its rows. */
  matrix(vector: Float64Array, rows: number, columns: number, step = columns): Tensor {
    return new Tensor(vector, [rows, columns], [step, 1], 0, this.isInHeap ? indexOf(vector) : -1);
  }

  /** out ← out + factor·x. */
  addScaled(out: Float64Array, factor: number, x: Float64Array): void {
    this.kernels.addToRow(out.length, indexOf(out), factor, indexOf(x));
  }

  /** out ← out + Σ factorsᵢ·rowᵢ, over the first `out.length` columns. */
  combineRows(out: Float64Array, matrix: Float64Array, factors: Float64Array): void {
    const rows = factors.length;
    this.kernels.combineRows(rows, out.length, indexOf(out), indexOf(matrix), matrix.length / rows, indexOf(factors));
  }

  /** outᵢ ← rowᵢ·x over the first `x.length` columns, or 0 where maskᵢ is 0. */
  dotRows(out: Float64Array, matrix: Float64Array, x: Float64Array, mask: Float64Array): void {
    const rows = out.length;
    this.kernels.dotRows(
      rows,
      x.length,
      indexOf(out),
      indexOf(matrix),
      matrix.length / rows,
      indexOf(x),
      indexOf(mask),
    );
  }

  /** Where factorsᵢ is not 0: rowᵢ ← rowᵢ + factorsᵢ·x, and then normsᵢ ← ‖weights ∘ rowᵢ‖². */
  addToRows(
    matrix: Float64Array,
    factors: Float64Array,
    x: Float64Array,
    weights: Float64Array,
    norms: Float64Array,
  ): void {
    const { kernels } = this;
    kernels.addToRows(
      factors.length,
      x.length,
      indexOf(matrix),
      indexOf(factors),
      indexOf(x),
      indexOf(weights),
      indexOf(norms),
    );
  }

  /** Gauss and Jordan's step: `row` gets 1 in `column`, and the other rows exactly 0. Updates `norms` as `addToRows`. */
  eliminate(matrix: Float64Array, row: number, column: number, { factors, spare, weights, norms }: Scratch): void {
    const columns = spare.length;
    const start = row * columns;
    const scale = 1 / matrix[start + column];
    for (let j = 0; j < columns; j++) spare[j] = scale * matrix[start + j];
    spare[column] = 1;
    for (let i = 0; i < factors.length; i++) factors[i] = -matrix[i * columns + column];
    matrix.fill(0, start, start + columns);
    factors[row] = 1;
    this.addToRows(matrix, factors, spare, weights, norms);
  }
}

/** The rows of a matrix, as views. */
export function rowsOf(matrix: Float64Array, rows: number): Float64Array[] {
  const columns = matrix.length / rows;
  const views = [];
  for (let i = 0; i < rows; i++) views.push(matrix.subarray(i * columns, (i + 1) * columns));
  return views;
}

/** a·b over the length of `a`. */
export function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** Σ |aᵢ·bᵢ| over the length of `a`: the scale of the rounding in a·b. */
export function sizeDot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += abs(a[i] * b[i]);
  return total;
}
