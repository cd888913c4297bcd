/** Between the caller's units and the standardised ones that a network is fitted in. */
import { sigmoid } from "../../solvers/proximal/losses/logistic.js";
import type { LossName } from "../../solvers/proximal/losses/losses.js";
import type { Tensor } from "../../tensor/tensor.js";
import type { Scaling } from "../data/standardize.js";
import type { ConvexReluReport, Fitted } from "./fit.js";
import { rowOf, stack } from "./network.js";

/** The ReLU network `Σ alpha[j]·relu(U[j]·x + bias[j])`. Under the logistic loss its output is a logit. */
export interface ReluNetwork {
  /** One row a neuron. */
  U: Tensor;
  /** Each neuron's bias. */
  bias: Float64Array;
  /** Each neuron's weight in the output. */
  alpha: Float64Array;
}

/** One column that stays as it is. */
export function unscaled(): Scaling {
  return { center: Float64Array.of(0), scale: Float64Array.of(1) };
}

/** The report, counting the neuron that `reluNetworkOf` adds. */
export function reportOf({ network, report }: Fitted, target: Scaling): ConvexReluReport {
  return { ...report, neurons: report.neurons + ("U" in network && target.center[0] !== 0 ? 1 : 0) };
}

/** The network in the caller's units. If the target was centred, a last, constant neuron adds the centre back. */
export function reluNetworkOf({ network }: Fitted, form: string, inputs: Scaling, target: Scaling): ReluNetwork {
  if (!("U" in network)) {
    throw new TypeError(
      `toNetwork: the ${form} form predicts through its gates; expected form: "exact" or "nonconvex"`,
    );
  }
  const columns = inputs.center.length;
  const neurons = Array.from(network.alpha.data, (alpha, j) => {
    const row = rowOf(network.U, j);
    const weights = inputs.scale.map((scale, k) => row[k] / scale);
    const bias = weights.reduce((sum, weight, k) => sum - weight * inputs.center[k], row[columns]);
    return { weights, bias, alpha: alpha * target.scale[0] };
  });
  if (target.center[0] !== 0) neurons.push({ weights: new Float64Array(columns), bias: 1, alpha: target.center[0] });
  return {
    U: stack(
      neurons.map(({ weights }) => weights),
      columns,
    ),
    bias: Float64Array.from(neurons, ({ bias }) => bias),
    alpha: Float64Array.from(neurons, ({ alpha }) => alpha),
  };
}

/** The mean that a network's output stands for, in the caller's units. */
export function meanOf(loss: LossName, { center, scale }: Scaling): (output: number) => number {
  return loss === "logistic" ? sigmoid : (output) => center[0] + scale[0] * output;
}

/** `results`, unless one has overflowed because an input in `place` lies absurdly far from the training data. */
export function checkFinite(results: Float64Array, place: string): Float64Array {
  for (let i = 0; i < results.length; i++) {
    if (results[i] - results[i] === 0) continue;
    throw new RangeError(
      `${place} makes the network overflow at entry ${i}; expected values nearer to the training data`,
    );
  }
  return results;
}
