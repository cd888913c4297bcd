import type { Tensor } from "../../tensor/tensor.js";

/** The pre-activations `Wz·z + Wy·y + b` of one layer. Matrices are [outputs, inputs]. */
export interface Layer {
  /** The weights on the layer before, all at least 0. Only the first layer lacks them. */
  Wz?: Tensor;
  /** The weights on the input. */
  Wy: Tensor;
  /** The biases. */
  b: Float64Array;
}

/**
 * The activation of the hidden layers: `max(a, 0)`, `log(1 + eᵃ)`, `max(a, negativeSlope·a)` for a slope from 0 to 1,
 * or `log(1 + exp(softplusBeta·a)) / softplusBeta`.
 */
export type Activation = "relu" | "softplus" | { negativeSlope: number } | { softplusBeta: number };

/** Any activation as two numbers. The sharpness is softplus's β, and is infinite where there is a kink. */
export function parametersOf(activation: Activation): { negativeSlope: number; sharpness: number } {
  const kink = Number.POSITIVE_INFINITY;
  if (typeof activation === "string") return { negativeSlope: 0, sharpness: activation === "relu" ? kink : 1 };
  if ("softplusBeta" in activation) return { negativeSlope: 0, sharpness: activation.softplusBeta };
  return { negativeSlope: activation.negativeSlope, sharpness: kink };
}
