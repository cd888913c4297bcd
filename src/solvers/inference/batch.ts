/** Minimises many networks that share their matrices, each exactly, over the simplex or the unit cube. */
import type { Task } from "../../common/task.js";
import { Workspace } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";
import { Evaluator } from "./evaluator/evaluator.js";
import { readRow } from "./evaluator/stored-network.js";
import { Minimizer } from "./methods/minimizer.js";
import type { Energies } from "./ops.js";
import { Polytope } from "./polytope.js";
import { DEFAULT_TOLERANCE } from "./types.js";

/**
 * Writes the minimiser of each energy of each batch into a row of `out`, which is row-major, and returns it. The batches
 * share their matrices, and all have gates or none. A batch is read across yields, so it must not be in a scope.
 */
export function* minimizeBatches(batches: Iterable<Energies>, domain: "simplex" | "cube", out: Tensor): Task<Tensor> {
  const workspace = new Workspace();
  try {
    let minimizer: Minimizer | undefined;
    let solved = 0;
    const linear = new Float64Array(out.shape[1]);
    for (const energies of batches) {
      const { layers, slope } = energies;
      minimizer ??= new Minimizer(new Evaluator(energies, workspace), Polytope[domain](linear.length), workspace);
      const { network } = minimizer;
      for (let row = 0; row < layers[0].offset.shape[0]; row++) {
        for (const [layer, { gate }] of layers.entries()) if (gate) network.setGate(layer - 1, gate, row);
        network.setBiases(layers, row);
        network.setLinear(slope ? readRow(slope, row, linear) : linear.fill(0));
        const { status, y } = minimizer.minimize({ tolerance: DEFAULT_TOLERANCE });
        if (status !== "optimal") throw new RangeError(`row ${solved} overflows the network; expected smaller numbers`);
        out.data.set(y, linear.length * solved++);
        yield;
      }
    }
    return out;
  } finally {
    workspace.release();
  }
}
