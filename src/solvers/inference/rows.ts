import type { Tensor } from "../../tensor/tensor.js";
import type { MpsProgram } from "../lp/mps/types.js";
import type { Layer } from "./network.js";
import type { Polytope } from "./polytope.js";

const INFINITY = Number.POSITIVE_INFINITY;

/** A linear program that `solveLp` and `formatMps` take, with every part present and ±Infinity for no bound. */
export type NetworkProgram = Omit<MpsProgram, "name" | "integers" | "rowNames" | "colNames">;

/**
 * Program (4) of Amos and Kolter, Input-Convex Deep Networks (2016), with the domain added. The columns are y and then
 * each layer's z. The rows are z ≥ a for each unit; z ≥ negativeSlope·a for each unit, unless that is the bound z ≥ 0;
 * and the domain's. Since Wz ≥ 0, nothing is gained by a z above the activation.
 */
export function networkProgram(
  layers: readonly Layer[],
  negativeSlope: number,
  domain: Polytope,
  linear: Float64Array,
): NetworkProgram {
  const hidden = layers.slice(0, -1);
  const last = layers[hidden.length];
  const firstUnits = [0];
  for (const { b } of hidden) firstUnits.push(firstUnits[firstUnits.length - 1] + b.length);
  const units = firstUnits[hidden.length];
  const inputs = linear.length;
  const slopes = negativeSlope > 0 ? [1, negativeSlope] : [1];
  const firstDomainRow = slopes.length * units;
  const shape: [number, number] = [firstDomainRow + domain.rows.length, inputs + units];

  const weights = hidden.reduce((total, { Wz, Wy }) => total + (Wz?.size ?? 0) + Wy.size, units);
  const indices = new Int32Array(slopes.length * weights + inputs * domain.rows.length);
  const values = new Float64Array(indices.length);
  const starts = new Int32Array(shape[1] + 1);
  let size = 0;
  const put = (row: number, value: number): void => {
    if (value === 0) return;
    indices[size] = row;
    values[size++] = value;
  };
  const putColumn = (
    firstRow: number,
    slope: number,
    { data, offset, shape, stride }: Tensor,
    column: number,
  ): void => {
    for (let j = 0; j < shape[0]; j++) put(firstRow + j, -slope * data[offset + j * stride[0] + column * stride[1]]);
  };

  const c = new Float64Array(shape[1]);
  for (let i = 0; i < inputs; i++) {
    for (const [side, slope] of slopes.entries()) {
      for (const [layer, { Wy }] of hidden.entries()) putColumn(side * units + firstUnits[layer], slope, Wy, i);
    }
    for (const [r, { normal }] of domain.rows.entries()) put(firstDomainRow + r, normal[i]);
    c[i] = last.Wy.get(0, i) + linear[i];
    starts[i + 1] = size;
  }
  const rowLower = new Float64Array(shape[0]);
  for (const [layer, { b }] of hidden.entries()) {
    const onward = layers[layer + 1].Wz as Tensor;
    const isOuter = layer + 1 === hidden.length;
    for (let j = 0, unit = firstUnits[layer]; j < b.length; j++, unit++) {
      for (const [side, slope] of slopes.entries()) {
        rowLower[side * units + unit] = slope * b[j];
        put(side * units + unit, 1);
        if (!isOuter) putColumn(side * units + firstUnits[layer + 1], slope, onward, j);
      }
      if (isOuter) c[inputs + unit] = onward.get(0, j);
      starts[inputs + unit + 1] = size;
    }
  }

  const rowUpper = new Float64Array(shape[0]).fill(INFINITY);
  for (const [r, { lower, upper }] of domain.rows.entries()) {
    rowLower[firstDomainRow + r] = lower;
    rowUpper[firstDomainRow + r] = upper;
  }
  const colLower = new Float64Array(shape[1]).fill(negativeSlope > 0 ? -INFINITY : 0);
  const colUpper = new Float64Array(shape[1]).fill(INFINITY);
  colLower.set(domain.lower);
  if (!domain.isSimplex) colUpper.set(domain.upper);
  const A = { format: "csc" as const, shape, starts, indices: indices.slice(0, size), values: values.slice(0, size) };
  return { sense: "min", c, offset: last.b[0], A, rowLower, rowUpper, colLower, colUpper };
}
