/** Minimises one network under many linear terms, each from the solution of a similar one. */
import { allocateOwned, type Workspace } from "../../../tensor/memory/arena.js";
import type { Tensor } from "../../../tensor/tensor.js";
import type { Evaluator } from "../evaluator/evaluator.js";
import type { Polytope } from "../polytope.js";
import { DEFAULT_TOLERANCE, type Minimum } from "../types.js";
import { Minimizer } from "./minimizer.js";
import { QuasiNewton } from "./quasi-newton.js";

const OPTIONS = { tolerance: DEFAULT_TOLERANCE, isPointWanted: true };

/** The rows of a row-major matrix in the order of a k-d tree's leaves, in which neighbours are mostly close. */
export function nearbyOrder({ data, shape: [rows, columns] }: Tensor): number[] {
  const order = (part: number[]): number[] => {
    if (part.length <= 2) return part;
    let [column, widest] = [0, 0];
    for (let j = 0; j < columns; j++) {
      let [least, greatest] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
      for (const row of part) {
        least = Math.min(least, data[row * columns + j]);
        greatest = Math.max(greatest, data[row * columns + j]);
      }
      if (greatest - least > widest) [column, widest] = [j, greatest - least];
    }
    part.sort((a, b) => data[a * columns + column] - data[b * columns + column]);
    return order(part.slice(0, part.length >> 1)).concat(order(part.slice(part.length >> 1)));
  };
  return order(Array.from({ length: rows }, (_, row) => row));
}

/** The error for a row of `argmin` that has no proven minimiser. */
export function noMinimizer(row: number, status: Minimum["status"]): RangeError {
  if (status === "infeasible") return new RangeError("domain has no point; expected at least one");
  if (status !== "unbounded")
    return new RangeError(`linear[${row}] gives a problem that float64 cannot settle; expected smaller numbers`);
  return new RangeError(
    `linear[${row}] leaves f(y) + linear·y unbounded below; expected a bounded domain, or a network with quadratic`,
  );
}

/** The minimiser of f(y) + row·y for each row of `linear`, which is row-major. */
export function minimizeEach(network: Evaluator, domain: Polytope, linear: Tensor, workspace: Workspace): Tensor {
  const { inputs } = network;
  const out = allocateOwned(linear.shape);
  const minimizer = new Minimizer(network, domain, workspace);
  const quick = new QuasiNewton(network, domain, workspace);
  const [slope, none] = [new Float64Array(inputs), new Float64Array(inputs)];
  let y: Float64Array | undefined;
  for (const row of nearbyOrder(linear)) {
    for (let i = 0; i < inputs; i++) slope[i] = linear.data[row * inputs + i];
    const start = y && quick.y;
    y = y && quick.minimize(slope);
    if (y === undefined) {
      network.setLinear(slope);
      let result = minimizer.minimize(OPTIONS, start, true);
      // The start may have run far out along a direction in which nothing stops it.
      if (start && result.status === "numericalTrouble") result = minimizer.minimize(OPTIONS);
      if (result.status !== "optimal") throw noMinimizer(row, result.status);
      y = result.y;
      network.setLinear(none);
      quick.startAt(y);
    }
    out.data.set(y, row * inputs);
  }
  return out;
}
