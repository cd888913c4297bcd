/** Convolutions and max-pooling, each beside its gradient. Layouts are PyTorch's. */
import * as v from "valibot";
import { readOptions, wholeNumber } from "../common/options.js";
import type { TensorLike } from "../tensor/compute/create.js";
import { filled } from "../tensor/compute/elementwise.js";
import { convolutionPart, type Geometry, geometryOf, largestInWindows, type Role } from "../tensor/compute/images.js";
import { allocate } from "../tensor/memory/arena.js";
import { checkedSize, formatShape, type Shape } from "../tensor/shape.js";
import type { Tensor } from "../tensor/tensor.js";
import { operand } from "./operands.js";
import { record } from "./tape.js";
import { withShape } from "./views.js";

/** The options of `conv2d`. */
export interface ConvolutionOptions {
  /** The step between the filter's places, down and across. Default 1. */
  stride?: number;
  /** The zeros that are added on every side of an image. Default 0. */
  padding?: number;
}

/** The gradient of any part by one of its two inputs is the part in that input's role. */
function part(geometry: Geometry, wanted: Role, given: Partial<Record<Role, Tensor>>): Tensor {
  const roles = Object.keys(given) as Role[];
  return record(convolutionPart(geometry, wanted, given), Object.values(given), (g, inputs, _, index) =>
    part(geometry, roles[index], { [wanted]: g, [roles[1 - index]]: inputs[1 - index] }),
  );
}

/** @internal `conv2d` for arguments that are known to fit. */
export function convolve(images: Tensor, filters: Tensor, stride: number, padding: number): Tensor {
  return part(geometryOf(images.shape, filters.shape, stride, padding), "outputs", { images, filters });
}

function readFourAxes(value: TensorLike, op: string, name: string, axes: string): Tensor {
  const x = operand(value, op, name);
  if (x.shape.length === 4) return x;
  throw new RangeError(`${op}: ${name} has shape ${formatShape(x.shape)}; expected [${axes}, channels, height, width]`);
}

let optionsSchema: v.GenericSchema<ConvolutionOptions, Required<ConvolutionOptions>> | undefined;

/**
 * Slides `filters` of [filters, channels, height, width] over `images` of [count, channels, height, width], without
 * flipping them, as PyTorch does. The result is [count, filters, height, width].
 */
export function conv2d(images: TensorLike, filters: TensorLike, options?: ConvolutionOptions): Tensor {
  const x = readFourAxes(images, "conv2d", "images", "count");
  const W = readFourAxes(filters, "conv2d", "filters", "filters");
  optionsSchema ??= v.strictObject({ stride: v.optional(wholeNumber(1), 1), padding: v.optional(wholeNumber(0), 0) });
  const { stride, padding } = readOptions(optionsSchema, options);
  const padded = x.shape.map((length, axis) => (axis < 2 ? length : length + 2 * padding));
  checkedSize(padded.with(0, 1));
  if (W.shape[1] !== padded[1] || [2, 3].some((axis) => W.shape[axis] < 1 || W.shape[axis] > padded[axis])) {
    const expected = `${padded[1]} channels and a size from 1 × 1 to ${padded[2]} × ${padded[3]}, as the padded images have`;
    throw new RangeError(`conv2d: filters has shape ${formatShape(W.shape)}; expected ${expected}`);
  }
  return convolve(x, W, stride, padding);
}

/** The entries of `x` at the row-major indices `where`. */
function pick(x: Tensor, where: Tensor): Tensor {
  const { data, offset } = withShape(x, x.shape);
  const output = allocate(where.shape);
  const [to, places] = [output.data, where.data];
  for (let i = 0; i < places.length; i++) to[i] = data[offset + (places[i] | 0)];
  return record(output, [x], (g) => place(g, where, x.shape));
}

/** Zeros of `shape`, with the entries of `x` at the row-major indices `where`, which all differ. */
function place(x: Tensor, where: Tensor, shape: Shape): Tensor {
  const { data, offset } = withShape(x, x.shape);
  const output = filled(shape, 0);
  const [to, places] = [output.data, where.data];
  for (let i = 0; i < places.length; i++) to[places[i] | 0] = data[offset + i];
  return record(output, [x], (g) => pick(g, where));
}

/** @internal `maxPool2d` for arguments that are known to fit. */
export function pool(images: Tensor, size: number): Tensor {
  const { largest, where } = largestInWindows(images, size);
  return record(largest, [images], (g) => place(g, where, images.shape));
}

/**
 * The largest entry of each `size` × `size` window of `images` of [count, channels, height, width]. Windows do not
 * overlap, and rows and columns that are left over are dropped. Of entries that tie, the first gets the gradient.
 */
export function maxPool2d(images: TensorLike, size: number): Tensor {
  const x = readFourAxes(images, "maxPool2d", "images", "count");
  return pool(x, readOptions(wholeNumber(1, Math.min(x.shape[2], x.shape[3])), size ?? null, "maxPool2d: size"));
}
