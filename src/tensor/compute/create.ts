import * as v from "valibot";
import { readOptions, seedOption } from "../../common/options.js";
import { Random } from "../../common/random.js";
import { type Matrix, readShape, readTensor, readVector, type Vector } from "../arguments.js";
import { allocateOwned } from "../memory/arena.js";
import { sizeOf } from "../shape.js";
import { Tensor } from "../tensor.js";

/** A number, arrays nested to any depth, a typed array, a tensor or an ndarray. */
export type TensorLike = number | Vector | Matrix | readonly TensorLike[];

/** A new tensor that holds a copy of `values`, which must be finite. With a `shape`, `values` is flat, row by row. */
export function tensor(values: TensorLike, shape?: readonly number[]): Tensor {
  if (shape === undefined) return readTensor(values, "values");
  const lengths = readShape(shape, "shape");
  return new Tensor(readVector(values, "values", sizeOf(lengths)), lengths);
}

/** A new tensor of zeros. */
export function zeros(shape: readonly number[]): Tensor {
  return allocateOwned(readShape(shape, "shape"));
}

/** A new tensor of ones. */
export function ones(shape: readonly number[]): Tensor {
  const result = zeros(shape);
  result.data.fill(1);
  return result;
}

/** A new tensor of standard normal numbers. One `seed` (default 0) always gives the same numbers. */
export function randn(shape: readonly number[], options?: { seed?: number }): Tensor {
  const { seed } = readOptions(v.strictObject({ seed: seedOption() }), options);
  const lengths = readShape(shape, "shape");
  return new Tensor(new Random(seed).normals(sizeOf(lengths)), lengths);
}
