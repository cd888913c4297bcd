import type { Task } from "../../../common/task.js";
import { multiplyInto, transposed } from "../../../tensor/compute/matmul.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import { Tensor } from "../../../tensor/tensor.js";
import { rowRange } from "../../linalg/slices.js";
import type { Products } from "./design.js";
import type { Masks } from "./masks.js";

const { min } = Math;

/** The rows in one chunk: enough to pay for packing the weights, and few enough to stay in the cache. */
const CHUNK_ROWS = 512;

/** Products with a gated design by way of each unit's value on each row, which then feeds any number of outputs. */
export class UnitProducts implements Products {
  readonly productCost: number;
  /** One row a unit. */
  private readonly weights: Tensor;
  /** The units' values on a chunk of rows. */
  private readonly values: Tensor;

  constructor(
    private readonly X: Tensor,
    private readonly masks: Masks,
    private readonly directions: Tensor,
    workspace: Workspace,
  ) {
    const [rows, width] = X.shape;
    this.weights = workspace.zeros([masks.gates, width]);
    this.values = workspace.zeros([min(rows, CHUNK_ROWS), masks.gates]);
    this.productCost = rows * masks.gates * (2 + (width + directions.shape[1]) / 6);
  }

  *multiply(weights: Float64Array, out: Float64Array): Task<void> {
    const { X, directions } = this;
    const outputs = new Tensor(out, [X.shape[0], directions.shape[1]]);
    this.weights.data.set(weights);
    for (let first = 0; first < X.shape[0]; first += CHUNK_ROWS) {
      const count = min(CHUNK_ROWS, X.shape[0] - first);
      const values = multiplyInto(rowRange(this.values, 0, count), rowRange(X, first, count), transposed(this.weights));
      this.masks.apply(first, values);
      multiplyInto(rowRange(outputs, first, count), values, directions);
      yield;
    }
  }

  *multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void> {
    const { X, directions } = this;
    const outputs = new Tensor(duals, [X.shape[0], directions.shape[1]]);
    for (let first = 0; first < X.shape[0]; first += CHUNK_ROWS) {
      const count = min(CHUNK_ROWS, X.shape[0] - first);
      const values = multiplyInto(
        rowRange(this.values, 0, count),
        rowRange(outputs, first, count),
        transposed(directions),
      );
      this.masks.apply(first, values);
      multiplyInto(this.weights, transposed(values), rowRange(X, first, count), first > 0);
      yield;
    }
    out.set(this.weights.data);
  }
}
