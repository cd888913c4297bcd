/**
 * The one description of an input-convex network. `ops.ts` lowers it to differentiable ops, `rows.ts` to the rows of
 * a linear program, and `oracle.ts` to an evaluator at one point, on which `minimize.ts` works.
 */
import { keep } from "../../tensor/compute/elementwise.js";
import { type Shape, sizeOf } from "../../tensor/shape.js";
import { type Tensor, view } from "../../tensor/tensor.js";
import { type Activation, type Curve, curveOf } from "./activations.js";

/** One layer, `z ← g(Wz·z + Wy·y + b)`. Matrices are [outputs, inputs], and filters [filters, channels, height, width]. */
export interface Layer {
  /** The weights on the layer before, all at least 0. Only the first layer lacks them. */
  Wz?: Tensor;
  /** The weights on the input. In a network with convolutions they are empty if the layer has none. */
  Wy: Tensor;
  /** The biases: one for each unit, or for each filter. */
  b: Float64Array;
  /** This layer's g, if it is not the network's. */
  activation?: Activation;
  /** For filters: their step. */
  stride?: number;
  /** For filters: the zeros around the image. */
  padding?: number;
  /** The side of the windows of max-pooling, after the activation. */
  pool?: number;
}

/** f(y) = the last layer's one unit, which has no activation, plus ½·quadratic·‖y‖². */
export interface ConvexNetwork<Each extends Omit<Layer, "b"> = Layer> {
  layers: readonly Each[];
  /** For each hidden layer that has none of its own. */
  activation: Activation;
  /** Default 0. */
  quadratic?: number;
  /** The shape of y as [channels, height, width], if any layer convolves it. */
  image?: readonly number[];
}

/** A network whose biases are given apart. */
export type UnbiasedNetwork = ConvexNetwork<Omit<Layer, "b">>;

export function inputsOf({ layers, image }: UnbiasedNetwork): number {
  return image ? sizeOf(image) : layers[0].Wy.shape[1];
}

export function isConvolutional({ layers, image }: UnbiasedNetwork): boolean {
  return image !== undefined && layers.some(({ Wy }) => Wy.shape.length === 4);
}

/** The activation of each hidden layer. */
export function curvesOf({ layers, activation }: UnbiasedNetwork): Curve[] {
  return layers.slice(0, -1).map((layer) => curveOf(layer.activation ?? activation));
}

export function isPiecewiseLinear(network: UnbiasedNetwork): boolean {
  return !network.quadratic && curvesOf(network).every(({ kind }) => kind === "kinked");
}

/** Whether it has a gradient everywhere. A network may be neither this nor piecewise linear. */
export function isSmooth(network: UnbiasedNetwork): boolean {
  return curvesOf(network).every(({ kind }, layer) => kind !== "kinked" && !((network.layers[layer].pool ?? 1) > 1));
}

/** For each input, bounds on the derivative that hold everywhere. If `least` is at least 0, f never falls in it. */
export function slopeRanges(network: UnbiasedNetwork): { least: Float64Array; greatest: Float64Array } {
  const curves = curvesOf(network);
  // With convolutions only signs are known: f cannot fall in an input all of whose weights are at least 0.
  const bySign = (sign: number, input: number): number => {
    const channel = Math.floor(input / sizeOf((network.image as Shape).slice(1)));
    const hasSign = ({ Wy }: Omit<Layer, "b">): boolean => {
      const from = Wy.shape.length === 4 ? channel : input;
      return (
        Wy.size > 0 &&
        keep(view(Wy, Wy.shape.with(1, 1), Wy.stride, Wy.offset + from * Wy.stride[1])).data.some(
          (weight) => sign * weight > 0,
        )
      );
    };
    return network.layers.some(hasSign) ? sign / 0 : 0;
  };
  // Interval arithmetic, layer by layer. Since Wz ≥ 0, each end of a range depends only on the same end before it.
  const end = (sign: number, input: number): number => {
    let rates: number[] = [];
    for (const [layer, { Wz, Wy }] of network.layers.entries()) {
      const below = curves[layer - 1];
      const passed = rates.map((rate) => rate && rate * (sign * rate > 0 ? below.greatestSlope : below.leastSlope));
      rates = Array.from({ length: Wy.shape[0] }, (_, j) => {
        let rate = Wy.data[Wy.offset + j * Wy.stride[0] + input * Wy.stride[1]];
        for (let k = 0; Wz && k < passed.length; k++) {
          const weight = Wz.data[Wz.offset + j * Wz.stride[0] + k * Wz.stride[1]];
          if (weight > 0) rate += weight * passed[k];
        }
        return rate;
      });
    }
    return rates[0];
  };
  const ends = (sign: number): Float64Array =>
    new Float64Array(inputsOf(network)).map((_, i) =>
      network.quadratic ? sign / 0 : (isConvolutional(network) ? bySign : end)(sign, i),
    );
  return { least: ends(-1), greatest: ends(1) };
}
