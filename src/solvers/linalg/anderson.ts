import { multiplyInto, transposed } from "../../tensor/compute/matmul.js";
import type { Workspace } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";
import { rowRange } from "./slices.js";
import { addScaled, dot, normAt, scale } from "./vectors.js";

/** The number of past steps that are mixed. */
const MEMORY = 20;
/** A step whose residual's change lies this near to the span of the earlier ones adds nothing but rounding. */
const INDEPENDENCE = 1e-7;

/**
 * Anderson acceleration (Walker and Ni, 2011) of a fixed-point iteration s ← s + r(s): the next point is the mix of the
 * past ones whose residual is least. The memory is emptied when it is full, or when a mix has raised the residual.
 */
export class Anderson {
  /** The number of rows in use, or −1 if there is no last step either. */
  private count = -1;
  /** Each row is a change in r beside the change in s + r, combined so that the first halves are orthonormal. */
  private readonly changes: Tensor;
  /** A column with the length of a row of `changes`. */
  private readonly pair: Tensor;
  private readonly coefficients: Tensor;
  private readonly lastResidual: Float64Array;
  private readonly lastImage: Float64Array;

  constructor(
    private readonly size: number,
    workspace: Workspace,
  ) {
    this.changes = workspace.zeros([MEMORY, 2 * size]);
    this.pair = workspace.zeros([2 * size, 1]);
    this.coefficients = workspace.zeros([MEMORY, 1]);
    this.lastResidual = new Float64Array(size);
    this.lastImage = new Float64Array(size);
  }

  /** Forgets the past, as it must when the iteration changes. */
  clear(): void {
    this.count = -1;
  }

  /** Overwrites `point` with the next one. */
  advance(point: Float64Array, residual: Float64Array): void {
    const { lastResidual, lastImage, pair, size } = this;
    if (this.count > 0 && !(dot(residual, residual) <= dot(lastResidual, lastResidual))) {
      point.set(lastImage);
      this.clear();
      return;
    }
    addScaled(point, 1, residual);
    if (this.count < 0) this.count = 0;
    else this.remember(point, residual);
    lastResidual.set(residual);
    lastImage.set(point);
    pair.data.set(residual);
    pair.data.set(point, size);
    this.orthogonalize();
    point.set(pair.data.subarray(size));
  }

  private remember(image: Float64Array, residual: Float64Array): void {
    const { lastResidual, lastImage, size } = this;
    const { data } = this.pair;
    for (let j = 0; j < size; j++) {
      data[j] = residual[j] - lastResidual[j];
      data[size + j] = image[j] - lastImage[j];
    }
    this.count %= MEMORY;
    const before = normAt(data, 0, size);
    this.orthogonalize();
    const length = normAt(data, 0, size);
    scale(data, 1 / length);
    this.changes.data.set(data, this.count * 2 * size);
    this.count = length > INDEPENDENCE * before ? this.count + 1 : 0;
  }

  /** Takes from `pair` the mix of the rows that makes its first half shortest. */
  private orthogonalize(): void {
    const { pair, size, count } = this;
    const columns = transposed(rowRange(this.changes, 0, count));
    const coefficients = rowRange(this.coefficients, 0, count);
    multiplyInto(coefficients, transposed(rowRange(columns, 0, size)), rowRange(pair, 0, size));
    scale(coefficients.data, -1);
    multiplyInto(pair, columns, coefficients, true);
  }
}
