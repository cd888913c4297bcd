/** The shapes that a network's layers give, with convolutions and pooling. Images are [channels, height, width]. */
import { type Geometry, geometryOf } from "../../tensor/compute/images.js";
import { type Shape, sizeOf } from "../../tensor/shape.js";
import type { Tensor } from "../../tensor/tensor.js";
import { inputsOf, type Layer, type UnbiasedNetwork } from "./network.js";

/** One of a layer's two linear maps: a matrix, or filters with the geometry of their convolution of one image. */
export interface LinearMap {
  weights: Tensor;
  geometry?: Geometry;
}

export interface LayerLayout {
  /** Wz and Wy, where the layer has them. */
  fromBelow?: LinearMap;
  fromInput?: LinearMap;
  /** The shapes of the pre-activations, and of the units that pooling leaves of them. */
  sums: Shape;
  units: Shape;
  /** The side of a pooling window: 1 for none. */
  pool: number;
}

export function linearMapOf(weights: Tensor, source: Shape, { stride = 1, padding = 0 }: Partial<Layer>): LinearMap {
  return weights.shape.length === 4
    ? { weights, geometry: geometryOf([1, ...source], weights.shape, stride, padding) }
    : { weights };
}

export function outputShape({ weights, geometry }: LinearMap): Shape {
  return geometry?.outputs.slice(1) ?? [weights.shape[0]];
}

export function layerLayout(layer: Omit<Layer, "b">, below: Shape, input: Shape): LayerLayout {
  const { Wz, Wy, pool = 1 } = layer;
  const fromBelow = Wz && linearMapOf(Wz, below, layer);
  const fromInput = Wy.size > 0 ? linearMapOf(Wy, input, layer) : undefined;
  const sums = outputShape((fromInput?.geometry ? fromInput : (fromBelow ?? fromInput)) as LinearMap);
  return {
    fromBelow,
    fromInput,
    sums,
    units: sums.map((length, axis) => (axis > 0 ? Math.floor(length / pool) : length)),
    pool,
  };
}

export function layoutOf(network: UnbiasedNetwork): LayerLayout[] {
  const input = network.image ?? [inputsOf(network)];
  const layouts: LayerLayout[] = [];
  for (const layer of network.layers) layouts.push(layerLayout(layer, layouts.at(-1)?.units ?? [], input));
  return layouts;
}

/** For each unit in turn, the numbers of the pool² pre-activations whose largest it takes. */
export function windowsOf({ sums, units, pool }: LayerLayout): Int32Array {
  const windows = new Int32Array(sizeOf(units) * pool * pool);
  const [channels, height = 1, width = 1] = sums;
  let at = 0;
  for (let channel = 0; channel < channels; channel++) {
    for (let top = 0; top + pool <= height; top += pool) {
      for (let left = 0; left + pool <= width; left += pool) {
        const corner = (channel * height + top) * width + left;
        for (let i = 0; i < pool; i++) for (let j = 0; j < pool; j++) windows[at++] = corner + i * width + j;
      }
    }
  }
  return windows;
}

/** Visits each weight that leaves one entry of a map's source, with the number of the pre-activation that it reaches. */
export function forEachInColumn(
  { weights, geometry }: LinearMap,
  column: number,
  visit: (sum: number, weight: number) => void,
): void {
  const { data, offset, shape, stride: steps } = weights;
  if (geometry === undefined) {
    for (let j = 0; j < shape[0]; j++) visit(j, data[offset + j * steps[0] + column * steps[1]]);
    return;
  }
  const { images, outputs, stride, padding } = geometry;
  const channel = Math.floor(column / (images[2] * images[3]));
  const [down, across] = [(Math.floor(column / images[3]) % images[2]) + padding, (column % images[3]) + padding];
  const firstPlace = (at: number, axis: number): number => Math.max(Math.ceil((at - shape[axis] + 1) / stride), 0);
  for (let filter = 0; filter < shape[0]; filter++) {
    const taps = offset + filter * steps[0] + channel * steps[1];
    for (let i = firstPlace(down, 2); i < outputs[2] && i * stride <= down; i++) {
      for (let j = firstPlace(across, 3); j < outputs[3] && j * stride <= across; j++) {
        visit(
          (filter * outputs[2] + i) * outputs[3] + j,
          data[taps + (down - i * stride) * steps[2] + (across - j * stride) * steps[3]],
        );
      }
    }
  }
}
