/** Reads the weights and the activation of an input-convex network. */
import * as v from "valibot";
import { outOfRange, wrongType } from "../../common/errors.js";
import { numberWhere, positiveNumber, readOptions } from "../../common/options.js";
import type { Activation, Layer } from "../../solvers/inference/network.js";
import { type Matrix, readMatrix, readVector, type Vector } from "../../tensor/arguments.js";
import { allocateOwned } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";

/** One layer, `z ← g(Wz·z + Wy·y + b)`. Matrices are [outputs, inputs]. */
export interface LayerWeights {
  /** At least 0. Every layer but the first has it. */
  Wz?: Matrix;
  /** The first layer must have it. Default: zeros. */
  Wy?: Matrix;
  /** Default: zeros. */
  b?: Vector;
}

/** An optional `activation`, which defaults to ReLU. */
export function activationOption(): v.OptionalSchema<v.GenericSchema<Activation>, "relu"> {
  const named = v.picklist(["relu", "softplus"], '"relu", "softplus", { negativeSlope } or { softplusBeta }');
  const leaky = v.strictObject({
    negativeSlope: numberWhere((slope) => slope >= 0 && slope <= 1, "a number from 0 to 1"),
  });
  const smooth = v.strictObject({ softplusBeta: positiveNumber() });
  const schemaFor = (value: unknown) =>
    typeof value !== "object" || value === null ? named : "softplusBeta" in value ? smooth : leaky;
  return v.optional(v.lazy(schemaFor), "relu");
}

function readFilled(value: unknown, name: string, rows?: number, columns?: number): Tensor {
  const matrix = readMatrix(value, name, { rows, columns });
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
export function readLayers(value: unknown): Layer[] {
  if (!Array.isArray(value)) throw wrongType("layers", value, "an array of { Wz, Wy, b }");
  if (value.length === 0) throw outOfRange("layers", value, "at least one layer");
  const part = v.optional(v.unknown());
  const schema = v.strictObject({ Wz: part, Wy: part, b: part }, "an object { Wz, Wy, b }");
  const layers: Layer[] = [];
  for (let index = 0; index < value.length; index++) {
    const name = `layers[${index}]`;
    const given = readOptions(schema, value[index], name);
    const outputs = index === value.length - 1 ? 1 : undefined;
    const readBias = (units: number): Float64Array =>
      given.b === undefined ? new Float64Array(units) : readVector(given.b, `${name}.b`, units);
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
        given.Wy === undefined ? allocateOwned([units, inputs]) : readFilled(given.Wy, `${name}.Wy`, units, inputs);
      layers.push({ Wz, Wy, b: readBias(units) });
    }
  }
  return layers;
}
