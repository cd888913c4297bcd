import type { Task } from "../../common/task.js";
import { Op } from "../../tensor/assembly/codes.js";
import { copyInto, mapInto } from "../../tensor/compute/elementwise.js";
import { copyBlock } from "../../tensor/compute/operand.js";
import { allocateOwned, type Workspace } from "../../tensor/memory/arena.js";
import { type Tensor, view } from "../../tensor/tensor.js";
import { LayeredNetwork, type Matrices } from "./evaluator/evaluator.js";
import { Minimizer } from "./minimize.js";
import type { Activation } from "./network.js";
import { Polytope } from "./polytope.js";
import { DEFAULT_TOLERANCE, type Limits } from "./search/search.js";

const LIMITS: Limits = { tolerance: DEFAULT_TOLERANCE, timeLimitMs: Number.POSITIVE_INFINITY };

/** What sets each problem of a batch apart. Every tensor has one row a problem. */
export interface Batch {
  /** For each layer, the output included. */
  biases: readonly Tensor[];
  /** The objective is f(y) + linear·y. */
  linear?: Tensor;
  /** For each hidden layer, at least 0: the next layer sees Wz·(z ∘ zScale). All batches have it, or none. */
  zScales?: readonly Tensor[];
}

/** Writes one row of `matrix` into `out`, from index `start` on, and returns `out`. */
function readRow({ data, offset, shape, stride }: Tensor, row: number, out: Float64Array, start = 0): Float64Array {
  copyBlock(1, shape[1], out, start, 0, 1, data, offset + row * stride[0], 0, stride[1]);
  return out;
}

/** Minimises many networks that share their matrices, each exactly, over the simplex or the unit cube. */
export class BatchMinimizer {
  private readonly network: LayeredNetwork;
  private readonly minimizer: Minimizer;
  /** Copies of the network's `onward` matrices, once a batch has scaled them. */
  private unscaled: Tensor[] | undefined;
  /** The rows of all batches so far. */
  private solved = 0;

  constructor(
    layers: readonly Matrices[],
    activation: Activation,
    domain: "simplex" | "cube",
    private readonly workspace: Workspace,
  ) {
    this.network = new LayeredNetwork(layers, activation, workspace);
    this.minimizer = new Minimizer(this.network, Polytope[domain](this.network.inputs), workspace);
  }

  /** The minimisers, one a row, and the minima. */
  *minimize({ biases, linear, zScales }: Batch): Task<{ y: Tensor; values: Float64Array }> {
    const { network } = this;
    const rows = biases[0].shape[0];
    const y = allocateOwned([rows, network.inputs]);
    const values = new Float64Array(rows);
    const slope = new Float64Array(network.inputs);
    for (let row = 0; row < rows; row++) {
      if (zScales) this.scaleUnits(zScales, row);
      for (const [layer, bias] of biases.entries()) readRow(bias, row, network.vectors.bias, network.starts[layer]);
      network.setLinear(linear ? readRow(linear, row, slope) : slope);
      const result = this.minimizer.minimize(LIMITS);
      if (result.status !== "optimal") {
        throw new RangeError(`row ${this.solved} overflows the network; expected smaller numbers`);
      }
      y.data.set(result.y, row * network.inputs);
      values[row] = result.value;
      this.solved++;
      yield;
    }
    return { y, values };
  }

  private scaleUnits(zScales: readonly Tensor[], row: number): void {
    const { network, workspace } = this;
    this.unscaled ??= zScales.map((_, layer) =>
      copyInto(workspace.zeros(network.onward(layer).shape), network.onward(layer)),
    );
    for (const [layer, scales] of zScales.entries()) {
      const column = view(scales, [scales.shape[1], 1], [scales.stride[1], 1], scales.offset + row * scales.stride[0]);
      mapInto(network.onward(layer), Op.Mul, this.unscaled[layer], column);
    }
  }
}
