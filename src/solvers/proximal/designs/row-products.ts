import type { Kernels } from "../../../tensor/kernels/kernels.js";
import { plainKernels } from "../../../tensor/kernels/plain.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import { engine } from "../../../tensor/memory/engine.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { dotAt } from "../../linalg/vectors.js";
import { backgroundOf, SPARSE_TILE } from "./row-chunks.js";

/**
 * A vector for each unit, which meets one row of X at a time. The last column of X is left out. With x = s + background
 * for a sparse s, a vector is kept as its stored part plus a multiple of the background, so a row costs only s's entries.
 */
export class RowProducts {
  /** The row's product with each unit's vector, after `select`, and the multiples of the row that `add` adds. */
  readonly products: Float64Array;
  readonly factors: Float64Array;
  /** The row's squared length. */
  squares = 0;
  private readonly width: number;
  private readonly background: Float64Array;
  private readonly backgroundSquares: number;
  /** One column a unit. */
  private readonly stored: Float64Array;
  /** For each unit, its multiple of the background, and its whole vector's product with the background. */
  private readonly multiples: Float64Array;
  private readonly levels: Float64Array;
  private readonly starts: Float64Array;
  private readonly indices: Float64Array;
  private readonly values: Float64Array;
  /** s·background. */
  private overlap = 0;
  private readonly kernels: Kernels;

  constructor(
    private readonly X: Tensor,
    private readonly units: number,
    workspace: Workspace,
  ) {
    const width = X.shape[1] - 1;
    const room = SPARSE_TILE * Math.ceil(units / SPARSE_TILE);
    const sizes = [width * room, room, room, 2, width, width];
    const { data, address } = workspace.zeros([sizes.reduce((sum, size) => sum + size)]);
    let end = 0;
    [this.stored, this.products, this.factors, this.starts, this.indices, this.values] = sizes.map((size) => {
      end += size;
      return data.subarray(end - size, end);
    });
    this.kernels = address >= 0 ? engine().kernels : plainKernels(data);
    this.width = width;
    this.background = backgroundOf(X);
    this.backgroundSquares = dotAt(this.background, 0, this.background, 0, width);
    this.multiples = new Float64Array(units);
    this.levels = new Float64Array(units);
  }

  /** Takes the vectors from `weights`, in which each has a whole row's length. */
  load(weights: Float64Array): void {
    const { width, stored } = this;
    const room = this.products.length;
    this.multiples.fill(0);
    for (let unit = 0; unit < this.units; unit++) {
      for (let j = 0; j < width; j++) stored[j * room + unit] = weights[unit * (width + 1) + j];
      this.levels[unit] = dotAt(weights, unit * (width + 1), this.background, 0, width);
    }
  }

  /** The reverse of `load`. */
  save(weights: Float64Array): void {
    const { width, stored, background, multiples } = this;
    const room = this.products.length;
    for (let unit = 0; unit < this.units; unit++) {
      for (let j = 0; j < width; j++)
        weights[unit * (width + 1) + j] = stored[j * room + unit] + multiples[unit] * background[j];
    }
  }

  select(row: number): void {
    const { width, background, indices, values, products, multiples, levels } = this;
    const { data } = this.X;
    let count = 0;
    for (let j = 0, from = row * (width + 1); j < width; j++, from++) {
      const value = data[from] - background[j];
      indices[count] = j;
      values[count] = value;
      count += +(value !== 0);
    }
    let [overlap, squares] = [0, 0];
    for (let k = 0; k < count; k++) {
      overlap += values[k] * background[indices[k] | 0];
      squares += values[k] * values[k];
    }
    this.starts[1] = count;
    this.overlap = overlap;
    this.squares = Math.max(0, squares + 2 * overlap + this.backgroundSquares);
    const room = products.length;
    this.kernels.gatherRows(1, room, at(this.starts), at(indices), at(values), at(products), at(this.stored), room, 0);
    for (let unit = 0; unit < multiples.length; unit++) products[unit] += multiples[unit] * overlap + levels[unit];
  }

  /** Adds `factors` times the selected row to the vectors. */
  add(): void {
    const { factors, multiples, levels } = this;
    const room = factors.length;
    const along = this.overlap + this.backgroundSquares;
    this.kernels.scatterRows(
      1,
      room,
      at(this.starts),
      at(this.indices),
      at(this.values),
      at(this.stored),
      at(factors),
      room,
    );
    for (let unit = 0; unit < multiples.length; unit++) {
      multiples[unit] += factors[unit];
      levels[unit] += factors[unit] * along;
    }
  }
}

/** Where the kernels find a view. */
function at(view: Float64Array): number {
  return view.byteOffset >>> 3;
}
