/**
 * The features that convolutions make of an image: z ← relu(pool(filters ∗ z) + bias), layer by layer. Pooling before
 * the ReLU gives the same units as pooling after it. The features are convex in the image if no later filter is negative.
 * A convex layer then also reads a few channels that are affine in the image, with either sign: the passthrough of Amos
 * and Kolter (equation 3), at the cost of a few filters.
 */
import * as v from "valibot";
import { convolve, pool } from "../../../autodiff/convolution.js";
import { add, relu } from "../../../autodiff/elementwise.js";
import { lessRunningMean } from "../../../autodiff/surrogate.js";
import { withShape } from "../../../autodiff/views.js";
import { wholeNumber } from "../../../common/options.js";
import { geometryOf } from "../../../tensor/compute/images.js";
import { formatShape, type Shape, sizeOf } from "../../../tensor/shape.js";
import type { Tensor } from "../../../tensor/tensor.js";
import type { Blueprint, Part } from "../../training/blueprint.js";
import type { Weights } from "../../training/loop.js";
import { CONVOLUTIONS } from "../defaults.js";

/** One convolutional layer. */
export interface Convolution {
  /** The number of filters. */
  filters: number;
  /** The side of each filter. */
  size: number;
  /** The step between a filter's places. Default 1. */
  stride?: number;
  /** The zeros on every side of the layer's input, after it has been centred. Default 0. */
  padding?: number;
  /** The side of the windows of max-pooling, after the activation. Default 1, which is none. */
  pool?: number;
}

/** The options that say that a row is an image. */
export interface ImageOptions {
  /** The shape of a row as [channels, height, width]. The pixels of a channel then share one scale. */
  image?: readonly number[];
  /** Layers between the image and the `hidden` ones. Default: none. */
  convolutions?: readonly Convolution[];
}

const MAX_LAYERS = 32;
/** The sums of one layer for one image. A step holds some hundred times as many numbers. */
const MAX_SUMS = 2 ** 21;

export function imageOptionEntries() {
  const [count, side] = [wholeNumber(1, 4096), v.optional(wholeNumber(1, 4096))];
  const layer = v.strictObject({
    filters: count,
    size: count,
    stride: side,
    padding: v.optional(wholeNumber(0, 4096)),
    pool: side,
  });
  const hasAtMost = <Item>(most: number) =>
    v.check<Item[], string>(({ length }) => length <= most, `at most ${most} layers`);
  const expected = "[channels, height, width]";
  return {
    image: v.optional(v.pipe(v.array(wholeNumber(1, MAX_SUMS), expected), v.length(3, expected))),
    convolutions: v.optional(v.pipe(v.array(layer, "an array of layers"), hasAtMost<Convolution>(MAX_LAYERS))),
  };
}

/** The shapes of the image and of each layer's units, as [channels, height, width]. It refuses layers that do not fit. */
export function shapesOf({ image, convolutions = [] }: ImageOptions): Shape[] {
  if (image === undefined && convolutions.length > 0) {
    throw new TypeError("options.image is missing; expected [channels, height, width], since there are convolutions");
  }
  const shapes = [image ?? []];
  for (const [i, { filters, size, stride = 1, padding = 0, pool: side = 1 }] of convolutions.entries()) {
    const sums = geometryOf([1, ...shapes[i]], [filters, shapes[i][0], size, size], stride, padding).outputs.slice(1);
    const place = `options.convolutions[${i}], on an input of shape ${formatShape(shapes[i])},`;
    if (Math.min(sums[1], sums[2]) < side)
      throw new RangeError(`${place} leaves no units; expected a smaller size or pool`);
    if (sizeOf(sums) > MAX_SUMS)
      throw new RangeError(`${place} has ${sizeOf(sums)} units; expected at most ${MAX_SUMS}`);
    shapes.push([filters, Math.floor(sums[1] / side), Math.floor(sums[2] / side)]);
  }
  return shapes;
}

function freePart(shape: number[], gain = 1, pace = CONVOLUTIONS.pace): Part {
  const deviation = gain / Math.sqrt(sizeOf(shape.slice(1)));
  return { shape, size: pace * deviation, deviation, ridge: 1 };
}

/** Weights of this shape that read convex units, and so may not be negative. */
export function convexPart(shape: number[]): Part {
  const { size, deviation = 0, ...part } = freePart(shape, CONVOLUTIONS.convexGain);
  const density = Math.min(1, CONVOLUTIONS.firstInputs / sizeOf(shape.slice(1)));
  return {
    ...part,
    size: CONVOLUTIONS.convexPace * size,
    deviation: deviation / Math.sqrt(density),
    density,
    floor: 0,
  };
}

export function convolutionBlueprint(options: ImageOptions, isConvex: boolean): Blueprint {
  const { convolutions = [] } = options;
  const { affineChannels, convexGain, biasSize, meanSize, firstMean } = CONVOLUTIONS;
  const shapes = shapesOf(options);
  const blueprint: Blueprint = {};
  for (const [i, { filters, size, stride = 1, pool: side = 1 }] of convolutions.entries()) {
    const [channels] = shapes[i];
    const shape = [filters, channels, size, size];
    blueprint[`filters${i}`] = !isConvex ? freePart(shape, 1, 1) : i > 0 ? convexPart(shape) : freePart(shape);
    blueprint[`filterBias${i}`] = { shape: [filters, 1, 1], size: biasSize };
    blueprint[`unitMean${i}`] = { shape: [filters, 1, 1], size: meanSize, mean: firstMean };
    if (!isConvex) continue;
    if (i > 0) blueprint[`passthrough${i}`] = freePart([filters, affineChannels, size, size], convexGain);
    // An affine filter spans what a pooled unit sees, so both kinds of channel have one height and width.
    const span = size + (side - 1) * stride;
    const isLast = i === convolutions.length - 1;
    if (!isLast) blueprint[`affine${i}`] = freePart([affineChannels, i === 0 ? channels : affineChannels, span, span]);
  }
  return blueprint;
}

/** The multiply-adds of one image's sums. */
export function convolutionWork(options: ImageOptions): number {
  const shapes = shapesOf(options);
  const works = (options.convolutions ?? []).map(
    ({ size, pool: side = 1 }, i) => sizeOf(shapes[i + 1]) * shapes[i][0] * (size * side) ** 2,
  );
  return works.reduce((total, work) => total + work, 0);
}

/**
 * The features of the scaled rows `x`. Each layer's units are centred, which keeps them convex. Otherwise a step on
 * the weights above would move every sum the same way.
 */
export function convolved({ image = [], convolutions = [] }: ImageOptions, weights: Weights, x: Tensor): Tensor {
  if (convolutions.length === 0) return x;
  const [rows] = x.shape;
  let z = withShape(x, [rows, ...image]);
  let affine = z;
  for (const [i, { stride = 1, padding = 0, pool: side = 1 }] of convolutions.entries()) {
    let sums = convolve(z, weights[`filters${i}`], stride, padding);
    if (`passthrough${i}` in weights) sums = add(sums, convolve(affine, weights[`passthrough${i}`], stride, padding));
    if (`affine${i}` in weights) affine = convolve(affine, weights[`affine${i}`], stride * side, padding);
    const units = relu(add(side > 1 ? pool(sums, side) : sums, weights[`filterBias${i}`]));
    z = lessRunningMean(units, weights[`unitMean${i}`]);
  }
  return withShape(z, [rows, sizeOf(z.shape.slice(1))]);
}
