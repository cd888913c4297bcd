import { allocate, allocateOwned, scoped, type Workspace } from "../../tensor/arena.js";
import { Op } from "../../tensor/assembly/codes.js";
import { copyInto, mapInto } from "../../tensor/elementwise.js";
import { transposed } from "../../tensor/matmul.js";
import { copyBlock } from "../../tensor/operand.js";
import type { Task } from "../../tensor/task.js";
import { type Tensor, view } from "../../tensor/tensor.js";
import { Polytope } from "../convex/polytope.js";
import { DEFAULT_TOLERANCE, type Limits } from "../convex/search.js";
import type { Activation } from "./layers.js";
import { Minimizer } from "./minimizer.js";
import { LayeredNetwork, type Matrices } from "./network.js";

const LIMITS: Limits = { tolerance: DEFAULT_TOLERANCE, timeLimitMs: Number.POSITIVE_INFINITY };

/** What sets each problem of a batch apart. Every tensor has one row a problem. */
export interface Batch {
  /** For each layer, the output included. */
  biases: readonly Tensor[];
  /** The objective is f(y) + linear·y. */
  linear?: Tensor;
  /** For each hidden layer, at least 0: the next layer sees Wz·(z ∘ zScale). */
  zScales?: readonly Tensor[];
  /** For each layer: it sees Wy·(y ∘ yScale). */
  yScales?: readonly Tensor[];
  /** First guesses. */
  starts?: Tensor;
}

/** Writes one row of `matrix` into `out`, from index `start` on, and returns `out`. */
function readRow({ data, offset, shape, stride }: Tensor, row: number, out: Float64Array, start = 0): Float64Array {
  copyBlock(1, shape[1], out, start, 0, 1, data, offset + row * stride[0], 0, stride[1]);
  return out;
}

/** `matrix` with each column multiplied by its entry in one row of `scales`. */
function scaleColumns(matrix: Tensor, scales: Tensor | undefined, row: number): Tensor {
  if (scales === undefined) return matrix;
  const columns = transposed(matrix);
  const factors = view(scales, [scales.shape[1], 1], [scales.stride[1], 1], scales.offset + row * scales.stride[0]);
  return transposed(mapInto(allocate(columns.shape), Op.Mul, columns, factors));
}

/** Minimises many networks that share their matrices, each exactly, over the simplex or the unit cube. */
export class BatchMinimizer {
  private readonly network: LayeredNetwork;
  private readonly minimizer: Minimizer;
  /** The matrices in the heap and by column, once a batch has needed them for scaling. */
  private unscaled: Matrices[] | undefined;

  constructor(
    private readonly layers: readonly Matrices[],
    activation: Activation,
    domain: "simplex" | "cube",
    private readonly workspace: Workspace,
  ) {
    this.network = new LayeredNetwork(layers, activation, workspace);
    this.minimizer = new Minimizer(this.network, Polytope[domain](this.network.inputs), workspace);
  }

  /** The minimisers, one a row, and the minima. */
  *minimize(batch: Batch): Task<{ y: Tensor; values: Float64Array }> {
    const { network } = this;
    const { biases, linear, starts } = batch;
    const rows = biases[0].shape[0];
    const y = allocateOwned([rows, network.inputs]);
    const values = new Float64Array(rows);
    const slope = new Float64Array(network.inputs);
    for (let row = 0; row < rows; row++) {
      if (batch.zScales || batch.yScales || this.unscaled) this.loadScaled(batch, row);
      for (const [layer, bias] of biases.entries()) readRow(bias, row, network.vectors.bias, network.starts[layer]);
      network.setLinear(linear ? readRow(linear, row, slope) : slope);
      const result = this.minimizer.minimize(LIMITS, starts && readRow(starts, row, new Float64Array(network.inputs)));
      if (result.status !== "optimal") {
        throw new RangeError(
          "a row's energy is too large to minimise; expected inputs on the scale of the training data",
        );
      }
      y.data.set(result.y, row * network.inputs);
      values[row] = result.value;
      yield;
    }
    return { y, values };
  }

  private loadScaled({ zScales, yScales }: Batch, row: number): void {
    const stored = (matrix: Tensor): Tensor =>
      copyInto(transposed(this.workspace.zeros(transposed(matrix).shape)), matrix);
    this.unscaled ??= this.layers.map(({ Wz, Wy }) => ({ Wz: Wz && stored(Wz), Wy: stored(Wy) }));
    const { network, unscaled } = this;
    scoped(() =>
      network.load(
        unscaled.map(({ Wz, Wy }, layer) => ({
          Wz: Wz && scaleColumns(Wz, zScales?.[layer - 1], row),
          Wy: scaleColumns(Wy, yScales?.[layer], row),
        })),
      ),
    );
  }
}
