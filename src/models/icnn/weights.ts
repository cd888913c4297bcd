/** Reads the weights and the activation of an input-convex network. */
import * as v from "valibot";
import { outOfRange, wrongType } from "../../common/errors.js";
import { nonNegativeNumber, numberWhere, positiveNumber, readOptions } from "../../common/options.js";
import type { Activation } from "../../solvers/inference/activations.js";
import type { ConvexNetwork, Layer } from "../../solvers/inference/network.js";
import { asEnergies, type Energies } from "../../solvers/inference/ops.js";
import { type Matrix, readMatrix, readVector, type Vector } from "../../tensor/arguments.js";
import { keep } from "../../tensor/compute/elementwise.js";
import { checkedSize } from "../../tensor/shape.js";
import { Tensor, view } from "../../tensor/tensor.js";

/** One layer, `z ← g(Wz·z + Wy·y + b)`. Matrices are [outputs, inputs]. */
export interface LayerWeights {
  /** At least 0. Every layer but the first has it. */
  Wz?: Matrix;
  /** The first layer must have it. Default: zeros. */
  Wy?: Matrix;
  /** Default: zeros. */
  b?: Vector;
  /** Default: the network's. The last layer has none. */
  activation?: Activation;
}

/** The options of `Icnn.fromWeights`. */
export interface IcnnOptions {
  /** For each hidden layer that has none of its own. Default `"relu"`. */
  activation?: Activation;
  /** Adds `½·quadratic·‖y‖²`, which makes the network strongly convex. Default 0. */
  quadratic?: number;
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

function readFilled(value: unknown, name: string, rows?: number, columns?: number): Tensor {
  const matrix = readMatrix(detached(value), name, { rows, columns });
  if (matrix.size === 0) throw outOfRange(name, matrix, "at least one row and one column");
  return matrix;
}

function readNonNegative(value: unknown, name: string, rows: number | undefined, columns: number): Tensor {
  const matrix = readFilled(value, name, rows, columns);
  let bad = 0;
  while (bad < matrix.size && matrix.data[bad] >= 0) bad++;
  if (bad === matrix.size) return matrix;
  const place = `${name}[${Math.floor(bad / columns)}][${bad % columns}]`;
  throw outOfRange(place, matrix.data[bad], "at least 0, which makes the network convex");
}

/** Checked copies of the layers, with zeros for what was left out. */
function readLayers(value: unknown): Layer[] {
  if (!Array.isArray(value)) throw wrongType("layers", value, "an array of { Wz, Wy, b }");
  if (value.length === 0) throw outOfRange("layers", value, "at least one layer");
  const part = v.optional(v.unknown());
  const schema = v.strictObject(
    { Wz: part, Wy: part, b: part, activation: v.optional(activationOption().wrapped) },
    "an object { Wz, Wy, b }",
  );
  const layers: Layer[] = [];
  for (let index = 0; index < value.length; index++) {
    const name = `layers[${index}]`;
    const given = readOptions(schema, value[index], name);
    const outputs = index === value.length - 1 ? 1 : undefined;
    const readBias = (units: number): Float64Array =>
      given.b === undefined ? new Float64Array(units) : readVector(detached(given.b), `${name}.b`, units);
    if (index === 0) {
      if (given.Wz !== undefined)
        throw wrongType(`${name}.Wz`, given.Wz, "none in the first layer, whose matrix is Wy");
      const Wy = readFilled(given.Wy, `${name}.Wy`, outputs);
      layers.push({ Wy, b: readBias(Wy.shape[0]) });
    } else {
      const [before, inputs] = layers[index - 1].Wy.shape;
      const Wz = readNonNegative(given.Wz, `${name}.Wz`, outputs, before);
      const units = Wz.shape[0];
      const Wy =
        given.Wy === undefined
          ? new Tensor(new Float64Array(checkedSize([units, inputs])), [units, inputs])
          : readFilled(given.Wy, `${name}.Wy`, units, inputs);
      layers.push({ Wz, Wy, b: readBias(units) });
    }
    if (given.activation === undefined) continue;
    if (outputs === 1)
      throw wrongType(`${name}.activation`, given.activation, "none in the last layer, which is linear");
    layers[index].activation = given.activation;
  }
  return layers;
}

export function readNetwork(layers: unknown, options: unknown): Required<ConvexNetwork> {
  const schema = v.strictObject({ activation: activationOption(), quadratic: v.optional(nonNegativeNumber(), 0) });
  return { ...readOptions(schema, options), layers: readLayers(layers) };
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
