import type { Tensor } from "../tensor/tensor.js";
import { div, mul, relu, sigmoid } from "./elementwise.js";
import { record, untraced } from "./tape.js";

/** @internal max(x, 0), with the gradient sigmoid(x / width) in the place of its own, which is a step. */
export function softKinkRelu(x: Tensor, width: number): Tensor {
  const output = untraced(() => relu(x));
  return record(output, [x], (g) => mul(g, sigmoid(div(x, width))));
}
