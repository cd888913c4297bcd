/** Reads the weights and the activation of an input-convex network. */
import * as v from "valibot";
import { outOfRange, wrongType } from "../../common/errors.js";
import { nonNegativeNumber, numberWhere, positiveNumber, readOptions, wholeNumber } from "../../common/options.js";
import type { Activation } from "../../solvers/inference/activations.js";
import { type LayerLayout, layerLayout, linearMapOf, outputShape } from "../../solvers/inference/layout.js";
import type { ConvexNetwork, Layer } from "../../solvers/inference/network.js";
import { asEnergies, type Energies } from "../../solvers/inference/ops.js";
import { type Matrix, readMatrix, readTensor, readVector, type Strided, type Vector } from "../../tensor/arguments.js";
import { keep } from "../../tensor/compute/elementwise.js";
import { checkedSize, formatShape, type Shape, sameShape, sizeOf } from "../../tensor/shape.js";
import { Tensor, view } from "../../tensor/tensor.js";

/** Filters as `[filters, channels, height, width]`: nested arrays, or a tensor or ndarray with four axes. */
export type Filters = readonly (readonly Matrix[])[] | Strided;

/** One layer, `z ← g(Wz·z + Wy·y + b)`. Matrices are [outputs, inputs], and weights with four axes are a convolution. */
export interface LayerWeights {
  /** At least 0. Every layer but the first has it. */
  Wz?: Matrix | Filters;
  /** The first layer must have it. Default: zeros. */
  Wy?: Matrix | Filters;
  /** One for each unit, or for each filter. Default: zeros. */
  b?: Vector;
  /** Default: the network's. The last layer has none. */
  activation?: Activation;
  /** The step between the filters' places. Default 1. */
  stride?: number;
  /** The zeros that the filters see on every side. Default 0. */
  padding?: number;
  /** The side of the windows of max-pooling, which follows the activation. Default 1, for none. */
  pool?: number;
}

/** The options of `Icnn.fromWeights`. */
export interface IcnnOptions {
  /** For each hidden layer that has none of its own. Default `"relu"`. */
  activation?: Activation;
  /** Adds `½·quadratic·‖y‖²`, which makes the network strongly convex. Default 0. */
  quadratic?: number;
  /** The shape of `y` as `[channels, height, width]`, which convolutions need. */
  image?: readonly number[];
}

/** A tensor as a constant that shares its storage, for the readers of arguments; and anything else as it is. */
export function detached(value: unknown): unknown {
  return value instanceof Tensor ? view(value, value.shape, value.stride) : value;
}

/** An optional `activation`, which defaults to ReLU. */
export function activationOption(): v.OptionalSchema<v.GenericSchema<Activation>, "relu"> {
  const named = v.picklist(
    ["relu", "softplus", "elu", "squaredRelu"],
    '"relu", "softplus", "elu", "squaredRelu", { negativeSlope } or { softplusBeta }',
  );
  const leaky = v.strictObject({
    negativeSlope: numberWhere((slope) => slope >= 0 && slope <= 1, "a number from 0 to 1"),
  });
  const smooth = v.strictObject({ softplusBeta: positiveNumber() });
  const schemaFor = (value: unknown) =>
    typeof value !== "object" || value === null ? named : "softplusBeta" in value ? smooth : leaky;
  return v.optional(v.lazy(schemaFor), "relu");
}

/** The number of axes of a tensor, or of nested arrays by their first entries. */
function axesOf(value: unknown, depth = 0): number {
  if (Array.isArray(value) || ArrayBuffer.isView(value))
    return depth > 4 ? depth : axesOf((value as unknown[])[0], depth + 1);
  return depth + ((value as Partial<Strided> | undefined)?.shape?.length ?? 0);
}

function isEmpty(value: unknown): boolean {
  return Array.isArray(value) ? value.length === 0 : value instanceof Tensor && value.size === 0;
}

/** A matrix on a `source` of this shape, if that is known, or filters that fit it. */
function readWeights(
  value: unknown,
  name: string,
  source: Shape | undefined,
  layer: Partial<Layer>,
  rows?: number,
): Tensor {
  const isFilters = axesOf(value) === 4;
  const weights = isFilters
    ? readTensor(detached(value), name)
    : readMatrix(detached(value), name, { rows, columns: source && sizeOf(source) });
  if (weights.size === 0) throw outOfRange(name, weights, "at least one row and one column");
  if (!isFilters) return weights;
  if (source?.length !== 3) {
    const remedy = name.endsWith("Wy")
      ? "or the option image: [channels, height, width]"
      : "since the layer before has no filters";
    throw outOfRange(name, weights, `a matrix, ${remedy}`);
  }
  const padded = source.map((length, axis) => (axis > 0 ? length + 2 * (layer.padding ?? 0) : length));
  checkedSize(padded);
  const [, channels, height, width] = weights.shape;
  if (channels === padded[0] && height <= padded[1] && width <= padded[2]) return weights;
  throw outOfRange(
    name,
    weights,
    `filters of ${padded[0]} channel${padded[0] > 1 ? "s" : ""} and at most ${padded[1]} × ${padded[2]}, to fit what they read`,
  );
}

function checkNonNegative({ data, stride, shape }: Tensor, name: string): void {
  let bad = 0;
  while (bad < data.length && data[bad] >= 0) bad++;
  if (bad === data.length) return;
  const place = shape.map((length, axis) => `[${Math.floor(bad / stride[axis]) % length}]`).join("");
  throw outOfRange(name + place, data[bad], "at least 0, which makes the network convex");
}

/** Throws unless a layer's parts give pre-activations of one shape, which its settings fit. */
function checkLayout(
  { fromBelow, fromInput, sums, units }: LayerLayout,
  layer: Partial<Layer>,
  name: string,
  isLast: boolean,
): void {
  if (isLast && sizeOf(sums) > 1)
    throw new RangeError(`${name} gives the shape ${formatShape(sums)}; expected one output from the last layer`);
  if (fromBelow && fromInput) {
    const [a, b] = [outputShape(fromBelow), outputShape(fromInput)];
    if (a.length === b.length ? !sameShape(a, b) : sizeOf(a) !== sizeOf(b)) {
      throw new RangeError(`${name}.Wy gives the shape ${formatShape(b)}; expected ${formatShape(a)}, as Wz gives`);
    }
  }
  for (const setting of ["stride", "padding", "pool"] as const) {
    if (sums.length === 1 && layer[setting] !== undefined)
      throw wrongType(`${name}.${setting}`, layer[setting], "none in a layer without filters");
  }
  if (sizeOf(units) === 0)
    throw outOfRange(
      `${name}.pool`,
      layer.pool,
      `at most ${Math.min(sums[1], sums[2])}, to fit the layer's ${sums[1]} × ${sums[2]} sums`,
    );
  checkedSize(sums);
}

/** Checked copies of the layers, with zeros for what was left out. */
function readLayers(value: unknown, image: Shape | undefined): Layer[] {
  if (!Array.isArray(value)) throw wrongType("layers", value, "an array of { Wz, Wy, b }");
  if (value.length === 0) throw outOfRange("layers", value, "at least one layer");
  const part = v.optional(v.unknown());
  const [positive, whole] = [v.optional(wholeNumber(1)), v.optional(wholeNumber(0))];
  const schema = v.strictObject(
    {
      Wz: part,
      Wy: part,
      b: part,
      activation: v.optional(activationOption().wrapped),
      stride: positive,
      padding: whole,
      pool: positive,
    },
    "an object { Wz, Wy, b }",
  );
  const hasFilters = value.some((layer) => axesOf(layer?.Wy) === 4);
  const layers: Layer[] = [];
  let [input, below] = [image, [] as Shape];
  for (let index = 0; index < value.length; index++) {
    const [name, isLast] = [`layers[${index}]`, index === value.length - 1];
    const { Wz: givenWz, Wy: givenWy, b, ...rest } = readOptions(schema, value[index], name);
    const settings: Partial<Layer> = Object.fromEntries(
      Object.entries(rest).filter(([, setting]) => setting !== undefined),
    );
    if (index === 0 && givenWz !== undefined)
      throw wrongType(`${name}.Wz`, givenWz, "none in the first layer, whose matrix is Wy");
    if (isLast && settings.activation)
      throw wrongType(`${name}.activation`, settings.activation, "none in the last layer, which is linear");
    const outputs = isLast ? 1 : undefined;
    const Wz = index > 0 ? readWeights(givenWz, `${name}.Wz`, below, settings, outputs) : undefined;
    if (Wz) checkNonNegative(Wz, `${name}.Wz`);
    const rows = Wz ? sizeOf(outputShape(linearMapOf(Wz, below, settings))) : outputs;
    let Wy: Tensor;
    if (index === 0 || !(givenWy === undefined || (hasFilters && isEmpty(givenWy)))) {
      Wy = readWeights(givenWy, `${name}.Wy`, input, settings, rows);
    } else {
      // Zeros for each pixel and unit would be the dense matrix that convolutions avoid.
      const shape = hasFilters && !isLast ? [0, 0] : [outputs ?? (rows as number), sizeOf(input as Shape)];
      Wy = new Tensor(new Float64Array(checkedSize(shape)), shape);
    }
    input ??= [Wy.shape[1]];
    const layout = layerLayout({ Wz, Wy, ...settings }, below, input);
    checkLayout(layout, settings, name, isLast);
    const biases =
      b === undefined ? new Float64Array(layout.sums[0]) : readVector(detached(b), `${name}.b`, layout.sums[0]);
    layers.push({ ...(Wz && { Wz }), Wy, b: biases, ...settings });
    below = layout.units;
  }
  return layers;
}

export function readNetwork(layers: unknown, options: unknown): ConvexNetwork {
  const side = wholeNumber(1);
  const schema = v.strictObject({
    activation: activationOption(),
    quadratic: v.optional(nonNegativeNumber(), 0),
    image: v.optional(v.pipe(v.array(side, "[channels, height, width]"), v.length(3, "[channels, height, width]"))),
  });
  const read = readOptions(schema, options);
  if (read.image) checkedSize(read.image);
  return { ...read, layers: readLayers(layers, read.image) };
}

/** The network that was read from `given`, with each traced tensor in the place of its copy; if there is any. */
export function tracedEnergies(network: ConvexNetwork, given: readonly LayerWeights[]): Energies | undefined {
  const traced = (value: unknown): Tensor | undefined =>
    value instanceof Tensor && value.isTraced() ? value : undefined;
  if (!given.some(({ Wz, Wy, b }) => traced(Wz) ?? traced(Wy) ?? traced(b))) return undefined;
  const layers = asEnergies(network).layers.map((layer, index) => ({
    ...layer,
    Wz: traced(given[index].Wz) ?? layer.Wz,
    Wy: traced(given[index].Wy) ?? layer.Wy,
    offset: traced(given[index].b) ?? layer.offset,
  }));
  return { ...network, layers };
}

/** Tensors and typed arrays would become objects with a key for each entry, so JSON gets nested arrays. */
function toJSON(this: Layer): object {
  return { ...this, Wz: this.Wz?.toArray(), Wy: this.Wy.toArray(), b: Array.from(this.b) };
}

export function copyLayer({ Wz, Wy, b, ...settings }: Layer): Layer {
  const copy = { ...(Wz && { Wz: keep(Wz) }), Wy: keep(Wy), b: b.slice(), ...JSON.parse(JSON.stringify(settings)) };
  return Object.defineProperty(copy, "toJSON", { value: toJSON });
}
