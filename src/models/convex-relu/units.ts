/** Between the caller's units and the standardised ones that a network is fitted in. */
import type { Tensor } from "../../tensor/tensor.js";
import { divisorsOf, type Scaling } from "../data/standardize.js";
import type { ConvexReluReport, Fitted } from "./fit.js";
import { type Neurons, rowOf, stack } from "./network.js";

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

/**
 * The neurons that stand for the linear term and the targets' centre: relu(w·x) − relu(−w·x) for slopes w that are not
 * all zero, and last a constant one. They read standardised inputs, and their outputs are in the caller's units.
 */
function affineNeurons({ U, linear }: Neurons, target: Scaling): { row: Float64Array; alpha: number }[] {
  const [last, scale] = [U.shape[1] - 1, target.scale[0]];
  const slopes = new Float64Array(last + 1).map((_, k) => (linear && k < last ? linear.data[k] : 0));
  const signs = slopes.some((slope) => slope !== 0) ? [1, -1] : [];
  const pair = signs.map((sign) => ({ row: slopes.map((slope) => sign * slope), alpha: sign * scale }));
  const constant = target.center[0] + scale * (linear?.data[last] ?? 0);
  return constant === 0 ? pair : [...pair, { row: slopes.map((_, k) => Number(k === last)), alpha: constant }];
}

/** The report, counting the neurons that `reluNetworkOf` adds. */
export function reportOf({ network, report }: Fitted, target: Scaling): ConvexReluReport {
  const added = "U" in network ? affineNeurons(network, target).length : 0;
  return { ...report, neurons: report.neurons + added };
}

/** A network with one output, in the caller's units. */
export function reluNetworkOf(
  { network }: Fitted,
  form: string,
  inputs: Scaling,
  target: Scaling,
  method = "toNetwork",
): ReluNetwork {
  if (!("U" in network)) {
    throw new TypeError(
      `${method}: the ${form} form predicts through its gates; expected form: "exact" or "nonconvex"`,
    );
  }
  const divisors = divisorsOf(inputs);
  const own = Array.from(network.alpha.data, (alpha, j) => ({
    row: rowOf(network.U, j),
    alpha: alpha * target.scale[0],
  }));
  const neurons = [...own, ...affineNeurons(network, target)].map(({ row, alpha }) => {
    const weights = divisors.map((divisor, k) => row[k] / divisor);
    const bias = weights.reduce((sum, weight, k) => sum - weight * inputs.center[k], row[divisors.length]);
    return { weights, bias, alpha };
  });
  return {
    U: stack(
      neurons.map(({ weights }) => weights),
      divisors.length,
    ),
    bias: Float64Array.from(neurons, ({ bias }) => bias),
    alpha: Float64Array.from(neurons, ({ alpha }) => alpha),
  };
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
