import type { Task } from "../../../common/task.js";
import { copyBlock } from "../../../tensor/compute/operand.js";
import { allocate, scoped, type Workspace } from "../../../tensor/memory/arena.js";
import type { Tensor } from "../../../tensor/tensor.js";
import type { RowChunk, RowChunks } from "./row-chunks.js";

/** `count` of the vectors from `first` on, one a column. It may have room for more, which is filled with zeros. */
export interface Panel {
  first: number;
  count: number;
  weights: Tensor;
}

/** Reads or writes the products of a chunk's rows with a panel's vectors. They live for this call only. */
type Visit = (values: Tensor, chunk: RowChunk, panel: Panel) => void;

/** Products of X with many vectors, a chunk of rows and a panel of vectors at a time. */
export class Panels {
  private readonly panels: Panel[] = [];

  constructor(
    private readonly X: RowChunks,
    private readonly width: number,
    vectors: number,
    workspace: Workspace,
  ) {
    for (let first = 0; first < vectors; ) {
      const weights = workspace.zeros(X.panelShape(vectors - first));
      this.panels.push({ first, count: Math.min(weights.shape[1], vectors - first), weights });
      first += weights.shape[1];
    }
  }

  /** Shows `read` all of X·weightsᵀ, but for the panels whose vectors are all zero. */
  *multiply(weights: Float64Array, read: Visit): Task<void> {
    const { X, width } = this;
    const panels = this.panels.filter(({ first, count }) =>
      weights.subarray(first * width, (first + count) * width).some((weight) => weight !== 0),
    );
    for (const { first, count, weights: own } of panels) {
      copyBlock(width, count, own.data, 0, own.shape[1], 1, weights, first * width, 1, width);
      X.extend(own);
    }
    yield* this.forEach(panels, (values, chunk, panel) => {
      chunk.multiply(panel.weights, values);
      read(values, chunk, panel);
    });
  }

  /** out ← valuesᵀ·X, for the values that `write` fills in. */
  *multiplyTransposed(write: Visit, out: Float64Array): Task<void> {
    const { X, width, panels } = this;
    for (const { weights } of panels) weights.data.fill(0);
    yield* this.forEach(panels, (values, chunk, panel) => {
      write(values, chunk, panel);
      chunk.addTransposed(values, panel.weights);
    });
    for (const { first, count, weights } of panels) {
      X.fold(weights);
      copyBlock(count, width, out, first * width, width, 1, weights.data, 0, 1, weights.shape[1]);
    }
  }

  private *forEach(panels: readonly Panel[], visit: Visit): Task<void> {
    for (const chunk of this.X.chunks) {
      for (const panel of panels) {
        scoped(() => visit(allocate([chunk.count, panel.weights.shape[1]]), chunk, panel));
        yield;
      }
    }
  }
}
