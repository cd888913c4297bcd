import type { Task } from "../../../common/task.js";
import { multiplyInto, transposed } from "../../../tensor/compute/matmul.js";
import { copyBlock } from "../../../tensor/compute/operand.js";
import { allocate, scoped, type Workspace } from "../../../tensor/memory/arena.js";
import { Tensor } from "../../../tensor/tensor.js";
import { KERNEL_SPEEDUP, rowRange } from "../../linalg/slices.js";
import type { Products } from "./design.js";
import type { Masks } from "./masks.js";
import type { RowChunks } from "./row-chunks.js";

/** Some units, from `first` on. Its matrices may have room for more than `count`, which is filled with zeros. */
interface Panel {
  first: number;
  count: number;
  /** One column a unit. */
  weights: Tensor;
  /** One row a unit. */
  directions: Tensor;
}

/** What one product takes, in plain multiply-adds. */
export function unitProductCost({ columnCost }: RowChunks, { rows, gates }: Masks, outputs: number): number {
  return gates * (columnCost + rows * (1 + outputs / KERNEL_SPEEDUP));
}

/** Products with a gated design by way of each unit's value on each row, which then feeds any number of outputs. */
export class UnitProducts implements Products {
  readonly productCost: number;
  private readonly outputs: number;
  private readonly panels: Panel[] = [];

  constructor(
    private readonly X: RowChunks,
    private readonly width: number,
    private readonly masks: Masks,
    directions: Tensor,
    workspace: Workspace,
  ) {
    const [units, outputs] = directions.shape;
    this.outputs = outputs;
    this.productCost = unitProductCost(X, masks, outputs);
    for (let first = 0; first < units; ) {
      const shape = X.panelShape(units - first);
      const count = Math.min(shape[1], units - first);
      const panel = { first, count, weights: workspace.zeros(shape), directions: workspace.zeros([shape[1], outputs]) };
      panel.directions.data.set(directions.data.subarray(first * outputs, (first + count) * outputs));
      this.panels.push(panel);
      first += count;
    }
  }

  *multiply(weights: Float64Array, out: Float64Array): Task<void> {
    const { X, width, masks } = this;
    const outputs = new Tensor(out.fill(0), [masks.rows, this.outputs]);
    const isUsed = ({ first, count }: Panel): boolean =>
      weights.subarray(first * width, (first + count) * width).some((weight) => weight !== 0);
    const panels = this.panels.filter(isUsed);
    for (const panel of panels) {
      const room = panel.weights.shape[1];
      copyBlock(width, panel.count, panel.weights.data, 0, room, 1, weights, panel.first * width, 1, width);
      X.extend(panel.weights);
    }
    for (const chunk of X.chunks) {
      for (const panel of panels) {
        scoped(() => {
          const values = allocate([chunk.count, panel.weights.shape[1]]);
          chunk.multiply(panel.weights, values);
          masks.apply(values, chunk.first, panel.first, panel.count);
          multiplyInto(rowRange(outputs, chunk.first, chunk.count), values, panel.directions, true);
        });
        yield;
      }
    }
  }

  *multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void> {
    const { X, width, masks } = this;
    const outputs = new Tensor(duals, [masks.rows, this.outputs]);
    for (const panel of this.panels) panel.weights.data.fill(0);
    for (const chunk of X.chunks) {
      for (const panel of this.panels) {
        scoped(() => {
          const values = allocate([chunk.count, panel.weights.shape[1]]);
          multiplyInto(values, rowRange(outputs, chunk.first, chunk.count), transposed(panel.directions));
          masks.apply(values, chunk.first, panel.first, panel.count);
          chunk.addTransposed(values, panel.weights);
        });
        yield;
      }
    }
    for (const { first, count, weights } of this.panels) {
      X.fold(weights);
      copyBlock(count, width, out, first * width, width, 1, weights.data, 0, 1, weights.shape[1]);
    }
  }
}
