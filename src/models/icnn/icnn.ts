import * as v from "valibot";
import { add, div, maximum, mul, relu, softplus } from "../../autodiff/elementwise.js";
import { grad } from "../../autodiff/grad.js";
import { matmul } from "../../autodiff/matmul.js";
import { sum } from "../../autodiff/reductions.js";
import { outOfRange } from "../../common/errors.js";
import { type SolverOptions, solverOptionEntries } from "../../common/limits.js";
import { readOptions } from "../../common/options.js";
import { runTask } from "../../common/task.js";
import { LayeredNetwork } from "../../solvers/inference/evaluator/evaluator.js";
import { Minimizer } from "../../solvers/inference/minimize.js";
import { type Activation, type Layer, parametersOf } from "../../solvers/inference/network.js";
import { type NetworkProgram, networkProgram } from "../../solvers/inference/rows.js";
import {
  DEFAULT_TOLERANCE,
  type Limits,
  type MinimizeProgress,
  type Minimum,
} from "../../solvers/inference/search/search.js";
import { type Matrix, readTable } from "../../tensor/arguments.js";
import { keep } from "../../tensor/compute/elementwise.js";
import { transposed } from "../../tensor/compute/matmul.js";
import { Workspace } from "../../tensor/memory/arena.js";
import { isContiguous, Tensor, view } from "../../tensor/tensor.js";
import { forwardInChunks, tableRows } from "../data/rows.js";
import { type IcnnProblem, type MinimizeProblem, readProblem } from "./problem.js";
import { activationOption, type LayerWeights, readLayers } from "./weights.js";

/** Made on first use, since making it takes as long as a small minimisation. */
let limitsSchema: v.GenericSchema<unknown, Limits> | undefined;

/** The activation, on every entry of a tensor and with its gradient. */
export function activate(a: Tensor, activation: Activation): Tensor {
  if (typeof activation === "string") return activation === "relu" ? relu(a) : softplus(a);
  if ("negativeSlope" in activation) return maximum(a, mul(a, activation.negativeSlope));
  return div(softplus(mul(a, activation.softplusBeta)), activation.softplusBeta);
}

/** The matrix stored by column, as the solvers want it. One layout also means one rounding for one set of weights. */
function byColumn(matrix: Tensor): Tensor {
  const columns = transposed(matrix);
  return transposed(isContiguous(columns) ? view(columns, columns.shape) : keep(columns));
}

/**
 * An input-convex neural network: a convex function of one vector, which can be minimised exactly. It never changes.
 */
export class Icnn {
  /** The activation of the hidden layers. */
  readonly activation: Activation;
  /** The length of `y`. */
  readonly inputs: number;
  private readonly layers: readonly Layer[];

  /** @internal Trusts the layers, and may share their storage. */
  constructor(layers: readonly Layer[], activation: Activation) {
    this.activation = typeof activation === "string" ? activation : Object.freeze({ ...activation });
    this.inputs = layers[0].Wy.shape[1];
    this.layers = layers.map(({ Wz, Wy, b }) => ({ Wz: Wz && byColumn(Wz), Wy: byColumn(Wy), b }));
  }

  /**
   * A network from copies of its weights. The last layer is linear and has one output. The default activation is ReLU.
   */
  static fromWeights(layers: readonly LayerWeights[], options?: { activation?: Activation }): Icnn {
    const { activation } = readOptions(v.strictObject({ activation: activationOption() }), options);
    return new Icnn(readLayers(layers), activation);
  }

  /** Copies of the weights, as `fromWeights` takes them. */
  weights(): Layer[] {
    return this.layers.map(({ Wz, Wy, b }) => ({ ...(Wz && { Wz: keep(Wz) }), Wy: keep(Wy), b: b.slice() }));
  }

  /** The value at each row of `Y`. */
  value(Y: Matrix): Float64Array {
    return this.mapRows(Y, 1, (points) => this.forward(points)).data;
  }

  /** The gradient at each row of `Y`; on a kink, a subgradient. */
  gradient(Y: Matrix): Tensor {
    const total = (points: Tensor): Tensor => sum(this.forward(points));
    return this.mapRows(Y, this.inputs, grad(total));
  }

  /**
   * Minimises `f(y) + linear·y` over the domain. `"optimal"` means that `value − lowerBound` is at most `tolerance`
   * (default 1e-9) relative to the value.
   */
  minimize(problem?: MinimizeProblem, options?: SolverOptions<MinimizeProgress>): Minimum {
    const { domain, linear, start } = readProblem(problem, this.inputs, "minimize");
    limitsSchema ??= v.strictObject(solverOptionEntries<MinimizeProgress>(DEFAULT_TOLERANCE));
    const limits = readOptions(limitsSchema, options);
    const workspace = new Workspace();
    try {
      const network = new LayeredNetwork(this.layers, this.activation, workspace);
      for (const [layer, { b }] of this.layers.entries()) network.vectors.bias.set(b, network.starts[layer]);
      network.setLinear(linear);
      return new Minimizer(network, domain, workspace).minimize(limits, start);
    } finally {
      workspace.release();
    }
  }

  /** The linear program with the same optimal value as `minimize`. Its first columns are `y`. Softplus is refused. */
  toLp(problem?: IcnnProblem): NetworkProgram {
    const { negativeSlope, sharpness } = parametersOf(this.activation);
    if (Number.isFinite(sharpness)) {
      throw outOfRange(
        "toLp: the activation",
        "softplus",
        "ReLU or leaky ReLU, since only those give a linear program",
      );
    }
    const { domain, linear } = readProblem(problem, this.inputs, "toLp");
    return networkProgram(this.layers, negativeSlope, domain, linear);
  }

  private forward(points: Tensor): Tensor {
    let a: Tensor | undefined;
    for (const { Wz, Wy, b } of this.layers) {
      const direct = add(matmul(points, transposed(Wy)), new Tensor(b, [b.length]));
      a = a && Wz ? add(direct, matmul(activate(a, this.activation), transposed(Wz))) : direct;
    }
    return a as Tensor;
  }

  /** Applies `f`, which gives `width` numbers a point, to the rows of `Y` a chunk at a time. */
  private mapRows(Y: Matrix, width: number, f: (points: Tensor) => Tensor): Tensor {
    const table = readTable(Y, "Y", { columns: this.inputs });
    const complaint = (row: number): string => `Y[${row}] makes the network overflow`;
    return runTask(forwardInChunks(table, width, (rows) => f(tableRows(table, rows)), complaint));
  }
}
