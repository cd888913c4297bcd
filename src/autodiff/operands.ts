/** Reads the arguments of ops. */

import { badNumber } from "../common/errors.js";
import { readTensor } from "../tensor/arguments.js";
import type { TensorLike } from "../tensor/compute/create.js";
import { Tensor } from "../tensor/tensor.js";

const NO_AXES: readonly number[] = Object.freeze([]);

export function scalar(value: number): Tensor {
  const data = new Float64Array(1);
  data[0] = value;
  return new Tensor(data, NO_AXES, NO_AXES);
}

/** A tensor as it is, and anything else as a constant. */
export function operand(value: TensorLike, op: string, name = "x"): Tensor {
  if (value instanceof Tensor) return value;
  return Number.isFinite(value) ? scalar(value as number) : readTensor(value, `${op}: ${name}`);
}

/** An axis counted from the front; a negative one counts from the back. */
export function readAxis(axis: number, axes: number, op: string): number {
  if (Number.isInteger(axis) && axis >= -axes && axis < axes) return axis < 0 ? axis + axes : axis;
  const expected = axes === 0 ? "none, since a scalar has no axes" : `a whole number from ${-axes} to ${axes - 1}`;
  throw badNumber(`${op}: axis`, axis, expected);
}
