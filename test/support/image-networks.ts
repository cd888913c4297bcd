/** Seeded networks with convolutions as plain arrays, and their values by the definition. */
import { Random } from "../../src/common/random.js";
import { activate, dot, listOf } from "./networks.js";

const filled = ([length, ...rest], entry) => listOf(length, () => (rest.length > 0 ? filled(rest, entry) : entry()));
const isFilters = (weights) => Array.isArray(weights?.[0]?.[0]);
const sideAfter = (side, size, { stride = 1, padding = 0 }) => Math.floor((side + 2 * padding - size) / stride) + 1;

function convolve(image, filters, layer) {
  const { stride = 1, padding = 0 } = layer;
  const [height, width] = [
    sideAfter(image[0].length, filters[0][0].length, layer),
    sideAfter(image[0][0].length, filters[0][0][0].length, layer),
  ];
  const at = (filter, i, j) => {
    let total = 0;
    for (const [c, taps] of filter.entries()) {
      for (const [u, row] of taps.entries()) {
        for (const [v, weight] of row.entries())
          total += weight * (image[c][i * stride + u - padding]?.[j * stride + v - padding] ?? 0);
      }
    }
    return total;
  };
  return filters.map((filter) => listOf(height, (i) => listOf(width, (j) => at(filter, i, j))));
}

/** The network's value at `y`. Pooling follows the activation, and a dense layer's units are images of one pixel. */
export function evaluateImage({ layers, activation = "relu", quadratic = 0, image: [channels, height, width] }, y) {
  const image = listOf(channels, (c) => listOf(height, (i) => listOf(width, (j) => y[(c * height + i) * width + j])));
  let z;
  for (const [index, layer] of layers.entries()) {
    const { Wz, Wy, b, pool = 1 } = layer;
    const times = (weights, x) =>
      isFilters(weights) ? convolve(x, weights, layer) : weights.map((row) => [[dot(row, x.flat(2))]]);
    const [first, second] = [...(Wz ? [times(Wz, z)] : []), ...(Wy ? [times(Wy, image)] : [])];
    const a = first.map((plane, c) =>
      plane.map((row, i) => row.map((sum, j) => sum + (second?.[c][i][j] ?? 0) + b[c])),
    );
    if (index === layers.length - 1) return a[0][0][0] + (quadratic * dot(y, y)) / 2;
    const largest = (plane, i, j) =>
      Math.max(
        ...listOf(pool * pool, (k) =>
          activate(plane[i * pool + Math.floor(k / pool)][j * pool + (k % pool)], layer.activation ?? activation),
        ),
      );
    z = a.map((plane) =>
      listOf(Math.floor(plane.length / pool), (i) =>
        listOf(Math.floor(plane[0].length / pool), (j) => largest(plane, i, j)),
      ),
    );
  }
}

/**
 * Random layers on an image. Each of `plans` is `{ filters, size, stride, padding, pool }`, with `direct` for a later
 * layer that also convolves the image; or `{ units }` for a dense one.
 */
export function imageLayers(seed, image, plans) {
  const random = new Random(seed);
  const count = (shape) => shape.reduce((a, b) => a * b);
  const normal = (shape, spread = 1) =>
    filled(shape, () => (spread * random.normal()) / Math.sqrt(count(shape.slice(1))));
  const positive = (shape) => filled(shape, () => (2 * random.uniform()) / count(shape.slice(1)));
  let shape = image;
  return [...plans, { units: 1, direct: true }].map(({ units, filters, size, direct, ...settings }, index) => {
    const shapeOn = (source) => (units ? [units, count(source)] : [filters, source[0], size, size]);
    const layer = {
      ...(index > 0 && { Wz: positive(shapeOn(shape)) }),
      ...((index === 0 || direct) && { Wy: normal(shapeOn(image), units === 1 ? 0.01 : 1) }),
      b: listOf(units ?? filters, () => 0.3 * random.normal() - (index > 0 ? 0.2 : 0)),
      ...settings,
    };
    shape = units
      ? [units]
      : [filters, ...shape.slice(1).map((side) => Math.floor(sideAfter(side, size, settings) / (settings.pool ?? 1)))];
    return layer;
  });
}

export const PLANS = {
  plain: [{ filters: 4, size: 3 }],
  pooled: [{ filters: 4, size: 3, pool: 2 }],
  deep: [{ filters: 3, size: 3, padding: 1 }, { filters: 2, size: 3, padding: 1, direct: true, pool: 3 }, { units: 5 }],
  strided: [
    { filters: 4, size: 4, stride: 2, padding: 2 },
    { filters: 3, size: 2 },
    { units: 4, direct: true },
  ],
};
