/** Minimises one network under many linear terms, each from the solution of a similar one. */
import { allocateOwned, type Workspace } from "../../../tensor/memory/arena.js";
import type { Tensor } from "../../../tensor/tensor.js";
import type { Evaluator } from "../evaluator/evaluator.js";
import { ParametricSimplex } from "../pivoting/pivoting.js";
import { InputTableau } from "../pivoting/tableau.js";
import type { Polytope } from "../polytope.js";
import { NetworkSearch } from "../search/search.js";
import { DEFAULT_TOLERANCE, type Minimum } from "../types.js";
import { Minimizer } from "./minimizer.js";
import { QuasiNewton } from "./quasi-newton.js";

const OPTIONS = { tolerance: DEFAULT_TOLERANCE, isPointWanted: true };

/** The rows by which the cost of a fresh start is judged, and the pivots that building a tableau is worth. */
const FRESH_ROWS = 4;
const SETUP_PIVOTS = 8;

/** The rows of a row-major matrix in the order of a k-d tree's leaves, in which neighbours are mostly close. */
function nearbyOrder({ data, shape: [rows, columns] }: Tensor): number[] {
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

/** A method that goes from one problem's solution to the next's, and may fail. */
interface Follower {
  /** Takes over from the general method. */
  startAt(result: Minimum, linear: Float64Array): void;
  /** The proven minimiser, or else any good start for the general method. */
  minimize(linear: Float64Array): { y?: Float64Array; isProven: boolean };
}

/**
 * Where the linear terms outweigh the network, minimisers are far apart and near the domain's vertices, which a fresh
 * start finds sooner. So a few rows start afresh, and the others follow only while that takes fewer pivots.
 */
function followByPivoting(network: Evaluator, domain: Polytope, workspace: Workspace): Follower {
  const tableau = new InputTableau(network, domain, workspace);
  const simplex = new ParametricSimplex(tableau);
  const newSearch = (): NetworkSearch => new NetworkSearch(domain, OPTIONS, network.constant);
  let [sampled, freshPivots, saved] = [0, 0, 0];
  const isFollowing = (): boolean => sampled >= FRESH_ROWS && saved >= -freshPivots;
  return {
    startAt({ y, iterations }, linear) {
      if (sampled++ < FRESH_ROWS) freshPivots += iterations && iterations + SETUP_PIVOTS;
      if (isFollowing()) simplex.startAt(y, linear, newSearch());
    },
    minimize(linear) {
      if (!isFollowing()) return { isProven: false };
      const search = newSearch();
      network.setLinear(linear);
      simplex.minimize(linear, search);
      saved += freshPivots / FRESH_ROWS - search.budget.iterations;
      return search.status === "optimal" ? { y: search.y, isProven: true } : { y: tableau.y, isProven: false };
    },
  };
}

function followByQuasiNewton(network: Evaluator, domain: Polytope, workspace: Workspace): Follower {
  const method = new QuasiNewton(network, domain, workspace);
  const none = new Float64Array(network.inputs);
  return {
    startAt({ y }) {
      network.setLinear(none);
      method.startAt(y);
    },
    minimize(linear) {
      const y = method.minimize(linear);
      return { y: y ?? method.y, isProven: y !== undefined };
    },
  };
}

/** The minimiser of f(y) + row·y for each row of `linear`, which is row-major. */
export function minimizeEach(network: Evaluator, domain: Polytope, linear: Tensor, workspace: Workspace): Tensor {
  const { inputs } = network;
  const out = allocateOwned(linear.shape);
  const minimizer = new Minimizer(network, domain, workspace);
  const follower = (minimizer.isPiecewiseLinear ? followByPivoting : followByQuasiNewton)(network, domain, workspace);
  const slope = new Float64Array(inputs);
  for (const [solved, row] of nearbyOrder(linear).entries()) {
    for (let i = 0; i < inputs; i++) slope[i] = linear.data[row * inputs + i];
    const followed = solved > 0 ? follower.minimize(slope) : undefined;
    if (followed?.y && followed.isProven) {
      out.data.set(followed.y, row * inputs);
      continue;
    }
    network.setLinear(slope);
    let result = minimizer.minimize(OPTIONS, followed?.y, true);
    // The start may have run far out along a direction in which nothing stops it.
    if (followed?.y && result.status === "numericalTrouble") result = minimizer.minimize(OPTIONS);
    if (result.status !== "optimal") throw noMinimizer(row, result.status);
    out.data.set(result.y, row * inputs);
    follower.startAt(result, slope);
  }
  return out;
}
