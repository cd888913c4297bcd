/** A piecewise-linear network lowered to the rows of a linear program. */
import type { Tensor } from "../../tensor/tensor.js";
import type { MpsProgram } from "../lp/mps/types.js";
import { type ConvexNetwork, curvesOf, inputsOf } from "./network.js";
import { Polytope } from "./polytope.js";

const INFINITY = Number.POSITIVE_INFINITY;

/** A linear program that `solveLp` and `formatMps` take, with every part present and ±Infinity for no bound. */
export type NetworkProgram = Omit<MpsProgram, "name" | "integers" | "rowNames" | "colNames">;

/**
 * Program (4) of Amos and Kolter, Input-Convex Deep Networks (2016), with the domain added. The columns are y and then
 * each layer's z. The rows are z ≥ a for each unit; z ≥ negativeSlope·a for each unit of a leaky layer, while the
 * others have the bound z ≥ 0; and the domain's. Since Wz ≥ 0, nothing is gained by a z above the activation.
 */
export function networkProgram(
  network: ConvexNetwork,
  domain = Polytope.space(inputsOf(network)),
  linear: Float64Array = new Float64Array(inputsOf(network)),
): NetworkProgram {
  const { layers } = network;
  const hidden = layers.slice(0, -1);
  const last = layers[hidden.length];
  const firstUnits = [0];
  for (const { b } of hidden) firstUnits.push(firstUnits[firstUnits.length - 1] + b.length);
  const units = firstUnits[hidden.length];
  const inputs = linear.length;
  // Each hidden layer has a block of rows for each line under its activation.
  const blocks = hidden.map((_, layer) => ({ layer, slope: 1, firstRow: firstUnits[layer] }));
  const colLower = new Float64Array(inputs + units);
  let firstDomainRow = units;
  for (const [layer, { leastSlope }] of curvesOf(network).entries()) {
    if (leastSlope === 0) continue;
    blocks.push({ layer, slope: leastSlope, firstRow: firstDomainRow });
    colLower.fill(-INFINITY, inputs + firstUnits[layer], inputs + firstUnits[layer + 1]);
    firstDomainRow += hidden[layer].b.length;
  }
  const shape: [number, number] = [firstDomainRow + domain.rows.length, inputs + units];

  const weights = blocks
    .map(({ layer }) => hidden[layer])
    .reduce((total, { Wz, Wy, b }) => total + (Wz?.size ?? 0) + Wy.size + b.length, 0);
  const indices = new Int32Array(weights + inputs * domain.rows.length);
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
    for (const { layer, slope, firstRow } of blocks) putColumn(firstRow, slope, hidden[layer].Wy, i);
    for (const [r, { normal }] of domain.rows.entries()) put(firstDomainRow + r, normal[i]);
    c[i] = last.Wy.get(0, i) + linear[i];
    starts[i + 1] = size;
  }
  const rowLower = new Float64Array(shape[0]);
  for (const [layer, { b }] of hidden.entries()) {
    const onward = layers[layer + 1].Wz as Tensor;
    const isOuter = layer + 1 === hidden.length;
    for (let j = 0, unit = firstUnits[layer]; j < b.length; j++, unit++) {
      for (const { layer: own, slope, firstRow } of blocks) {
        if (own === layer + 1) putColumn(firstRow, slope, onward, j);
        if (own !== layer) continue;
        rowLower[firstRow + j] = slope * b[j];
        put(firstRow + j, 1);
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
  const colUpper = new Float64Array(shape[1]).fill(INFINITY);
  colLower.set(domain.lower);
  if (!domain.isSimplex) colUpper.set(domain.upper);
  const A = { format: "csc" as const, shape, starts, indices: indices.slice(0, size), values: values.slice(0, size) };
  return { sense: "min", c, offset: last.b[0], A, rowLower, rowUpper, colLower, colUpper };
}
