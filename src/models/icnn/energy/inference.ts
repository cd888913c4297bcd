/** Exact inference on a batch of energies, and one of them as an `Icnn`. */
import { add, mul } from "../../../autodiff/elementwise.js";
import type { Task } from "../../../common/task.js";
import { minimizeBatches } from "../../../solvers/inference/batch.js";
import type { Layer } from "../../../solvers/inference/network.js";
import type { Energies } from "../../../solvers/inference/ops.js";
import { readTable, readVector } from "../../../tensor/arguments.js";
import { zeros } from "../../../tensor/compute/create.js";
import { keep } from "../../../tensor/compute/elementwise.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { mapChunks, type RowSource } from "../../data/rows.js";
import { type Scaling, scaledRows } from "../../data/standardize.js";
import { mapRows } from "./network.js";

/** For each row of `table`, the exact minimiser over so many `labels` of the energy that its scaled form has. */
export function minimizers(
  table: RowSource,
  scaling: Scaling,
  energiesOf: (x: Tensor) => Energies,
  { domain, labels }: { domain: "simplex" | "cube"; labels: number },
): Task<Tensor> {
  const batches = mapChunks(table.rows, (rows) => mapRows(energiesOf(scaledRows(table, rows, scaling)), keep));
  return minimizeBatches(batches, domain, zeros([table.rows, labels]));
}

/** One input in the caller's units, as a scaled batch of one row. */
export function scaledInput(x: unknown, name: string, scaling: Scaling): Tensor {
  const columns = scaling.center.length;
  return scaledRows(readTable([readVector(x, name, columns)], name), [0], scaling);
}

/** The layers of the one energy in a batch, with its gates and slope taken into the weights. `name` is its input's. */
export function plainLayers({ layers, slope }: Energies, name: string): Layer[] {
  const parts = [slope, ...layers.flatMap(({ offset, gate }) => [offset, gate])];
  if (parts.some((part) => part?.data.some((value) => !Number.isFinite(value)))) {
    throw new RangeError(`${name} overflows the network; expected smaller numbers`);
  }
  return layers.map(({ Wz, Wy, offset, gate }, i) => ({
    Wz: Wz && gate ? mul(Wz, gate) : Wz,
    Wy: slope && i === layers.length - 1 ? add(Wy, slope) : Wy,
    b: offset.data,
  }));
}
