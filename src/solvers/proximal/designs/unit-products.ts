import type { Task } from "../../../common/task.js";
import { multiplyInto, transposed } from "../../../tensor/compute/matmul.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import { Tensor } from "../../../tensor/tensor.js";
import { KERNEL_SPEEDUP, rowRange } from "../../linalg/slices.js";
import type { Products } from "./design.js";
import type { Masks } from "./masks.js";
import { Panels } from "./panels.js";
import { type RowChunks, SPARSE_TILE } from "./row-chunks.js";

/** What one product takes, in plain multiply-adds. */
export function unitProductCost({ columnCost }: RowChunks, { rows, gates }: Masks, outputs: number): number {
  return gates * (columnCost + rows * (1 + outputs / KERNEL_SPEEDUP));
}

/** Products with a gated design by way of each unit's value on each row, which then feeds any number of outputs. */
export class UnitProducts implements Products {
  readonly productCost: number;
  private readonly panels: Panels;
  /** One row a unit, and rows of zeros for the spare room of the last panel. */
  private readonly directions: Tensor;

  constructor(
    X: RowChunks,
    width: number,
    private readonly masks: Masks,
    directions: Tensor,
    workspace: Workspace,
  ) {
    const [units, outputs] = directions.shape;
    this.productCost = unitProductCost(X, masks, outputs);
    this.panels = new Panels(X, width, units, workspace);
    this.directions = workspace.zeros([units + SPARSE_TILE, outputs]);
    this.directions.data.set(directions.data);
  }

  multiply(weights: Float64Array, out: Float64Array): Task<void> {
    const { masks, directions } = this;
    const outputs = new Tensor(out.fill(0), [masks.rows, directions.shape[1]]);
    return this.panels.multiply(weights, (values, chunk, { first, count }) => {
      masks.apply(values, chunk.first, first, count);
      multiplyInto(
        rowRange(outputs, chunk.first, chunk.count),
        values,
        rowRange(directions, first, values.shape[1]),
        true,
      );
    });
  }

  multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void> {
    const { masks, directions } = this;
    const outputs = new Tensor(duals, [masks.rows, directions.shape[1]]);
    return this.panels.multiplyTransposed((values, chunk, { first, count }) => {
      const aims = transposed(rowRange(directions, first, values.shape[1]));
      masks.apply(multiplyInto(values, rowRange(outputs, chunk.first, chunk.count), aims), chunk.first, first, count);
    }, out);
  }
}
