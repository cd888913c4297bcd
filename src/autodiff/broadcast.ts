/** Broadcasting and summing over broadcast axes, each of which is the other's gradient. */

import { Op } from "../tensor/assembly/codes.js";
import { copyInto, foldTo } from "../tensor/compute/elementwise.js";
import { allocate } from "../tensor/memory/arena.js";
import { type Shape, sameShape } from "../tensor/shape.js";
import { type Tensor, view } from "../tensor/tensor.js";
import { type Backward, record } from "./tape.js";

const sumBack: Backward = (g, inputs) => sumTo(g, inputs[0].shape);
const broadcastBack: Backward = (g, inputs) => broadcastTo(g, inputs[0].shape);

/** A view of `x` that repeats it to fill `shape`. */
function broadcastTo(x: Tensor, shape: Shape): Tensor {
  if (sameShape(x.shape, shape)) return x;
  const added = shape.length - x.shape.length;
  const stride = shape.map((length, axis) => (x.shape[axis - added] === length ? x.stride[axis - added] : 0));
  return record(view(x, shape, stride), [x], sumBack);
}

/** Sums `x` over the axes along which `shape` would be broadcast to it. */
export function sumTo(x: Tensor, shape: Shape): Tensor {
  return sameShape(x.shape, shape) ? x : record(foldTo(shape, Op.Add, x), [x], broadcastBack);
}

/** A row-major copy. */
export function copy(x: Tensor): Tensor {
  return record(copyInto(allocate(x.shape), x), [x], sumBack);
}
