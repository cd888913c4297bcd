/** A network lowered to ops, for a batch of points. Gradients flow to the points and to every tensor given. */
import { add, mul, square } from "../../autodiff/elementwise.js";
import { dense } from "../../autodiff/matmul.js";
import { sum } from "../../autodiff/reductions.js";
import { softKinkRelu } from "../../autodiff/surrogate.js";
import { withShape } from "../../autodiff/views.js";
import { Tensor } from "../../tensor/tensor.js";
import { type Activation, curveOf } from "./activations.js";
import type { ConvexNetwork, Layer } from "./network.js";

/** One layer, z ← g(Wz·(z ∘ gate) + Wy·y + offset), for a batch of networks that share their matrices. */
export interface BatchLayer extends Omit<Layer, "b"> {
  /** The biases: a row for each network, or one vector for all. */
  offset: Tensor;
  /** A row for each network, at least 0. */
  gate?: Tensor;
}

/** A batch of convex functions. `slope` has a row for each, and adds slope·y. */
export interface Energies extends ConvexNetwork<BatchLayer> {
  slope?: Tensor;
}

/** One network, as a batch that is the same in every row. */
export function asEnergies(network: ConvexNetwork): Energies {
  const layers = network.layers.map(({ b, ...layer }) => ({ ...layer, offset: new Tensor(b, [b.length]) }));
  return { ...network, layers };
}

/** Each layer's Wz, Wy and offset in turn. */
export function weightsOf({ layers }: Energies): Tensor[] {
  return layers.flatMap(({ Wz, Wy, offset }) => (Wz ? [Wz, Wy, offset] : [Wy, offset]));
}

/** The same energies with other tensors, in the order of `weightsOf`. */
export function withWeights(energies: Energies, weights: readonly Tensor[]): Energies {
  let next = 0;
  const layers = energies.layers.map((layer) => ({
    ...layer,
    Wz: layer.Wz && weights[next++],
    Wy: weights[next++],
    offset: weights[next++],
  }));
  return { ...energies, layers };
}

/** The activation, on every entry of a tensor. */
export function activate(a: Tensor, activation: Activation): Tensor {
  return curveOf(activation).apply(a);
}

/** `evaluate`, with `unitsOf` in the place of each hidden layer's activation. */
export function evaluateWith(energies: Energies, y: Tensor, unitsOf: (pre: Tensor, layer: number) => Tensor): Tensor {
  const { layers, slope, quadratic } = energies;
  let sums = dense([[y, layers[0].Wy]], layers[0].offset);
  for (let layer = 1; layer < layers.length; layer++) {
    const { Wz, Wy, offset, gate } = layers[layer];
    const z = unitsOf(sums, layer - 1);
    const fromBelow = [gate ? mul(z, gate) : z, Wz as Tensor] as const;
    sums = dense([fromBelow, [y, Wy]], offset);
  }
  let values = withShape(sums, [sums.size]);
  if (slope) values = add(values, sum(mul(slope, y), 1));
  return quadratic ? add(values, mul(sum(square(y), 1), quadratic / 2)) : values;
}

/** Each energy at its own row of `y`, as a vector. `kinkWidths` smooth the gradient of each hidden ReLU layer. */
export function evaluate(energies: Energies, y: Tensor, kinkWidths?: number[]): Tensor {
  return evaluateWith(energies, y, (pre, layer) =>
    kinkWidths?.[layer]
      ? softKinkRelu(pre, kinkWidths[layer])
      : activate(pre, energies.layers[layer].activation ?? energies.activation),
  );
}
