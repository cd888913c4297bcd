/** Exact inference on a batch of energies, and one of them as an `Icnn`. */
import { add, mul } from "../../../autodiff/elementwise.js";
import type { Layer } from "../../../solvers/inference/network.js";
import { readTable, readVector, type Table } from "../../../tensor/arguments.js";
import { keep } from "../../../tensor/compute/elementwise.js";
import { scoped } from "../../../tensor/memory/arena.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { chunks } from "../../data/rows.js";
import { type Scaling, scaledRows } from "../../data/standardize.js";
import { type Energies, mapRows } from "./network.js";

export { minimizeBatches as minimizers } from "../../../solvers/inference/batch.js";

/** The energies that `energiesOf` gives for the scaled rows of `table`, a chunk at a time, in ordinary arrays. */
export function* inChunks(table: Table, scaling: Scaling, energiesOf: (x: Tensor) => Energies): Generator<Energies> {
  for (const rows of chunks(table.rows)) {
    yield scoped(() => mapRows(energiesOf(scaledRows(table, rows, scaling)), keep));
  }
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
