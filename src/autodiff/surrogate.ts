import type { Tensor } from "../tensor/tensor.js";
import { sumTo } from "./broadcast.js";
import { div, mul, relu, sigmoid, sub } from "./elementwise.js";
import { type Backward, record, untraced } from "./tape.js";

/** @internal max(x, 0), with the gradient sigmoid(x / width) in the place of its own, which is a step. */
export function softKinkRelu(x: Tensor, width: number): Tensor {
  const output = untraced(() => relu(x));
  return record(output, [x], (g) => mul(g, sigmoid(div(x, width))));
}

/** @internal x − mean. In the place of its own gradient, `mean` gets one that draws it to the mean of what it is taken from. */
export function lessRunningMean(x: Tensor, mean: Tensor): Tensor {
  const output = untraced(() => sub(x, mean));
  const backward: Backward = (g, _, centred, index) =>
    index === 0 ? g : mul(sumTo(centred, mean.shape), -mean.size / x.size);
  return record(output, [x, mean], backward, false);
}
