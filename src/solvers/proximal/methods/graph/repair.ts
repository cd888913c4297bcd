import type { Task } from "../../../../common/task.js";
import { multiplyInto, transposed } from "../../../../tensor/compute/matmul.js";
import { Tensor } from "../../../../tensor/tensor.js";
import { addGram, factorize, solveFactored } from "../../../linalg/cholesky.js";
import { dotAt, norm, scale } from "../../../linalg/vectors.js";
import type { ConeRows } from "../../penalties/cone-rows.js";

/** A cosine by which a repaired vector may miss its cone: rounding, and far less than a cone allows. */
const TOLERANCE = 1e-13;
/** Each pass leaves few new violations, so a vector that needs more than this many is far from its cone. */
const MAX_PASSES = 6;

/** Takes from `vector` its part in the span of some rows. */
function* orthogonalize({ units, width }: ConeRows, tight: readonly number[], vector: Float64Array): Task<void> {
  const count = tight.length;
  const rows = new Tensor(new Float64Array(count * width), [count, width]);
  for (const [k, row] of tight.entries()) rows.data.set(units.subarray(row * width, (row + 1) * width), k * width);
  const gram = new Tensor(new Float64Array(count * count), [count, count]);
  yield* addGram(gram, rows);
  yield* factorize(gram);
  // The second time mends what the normal equations lose to rounding.
  for (let time = 0; time < 2; time++) {
    const along = new Float64Array(count).map((_, k) => dotAt(rows.data, k * width, vector, 0, width));
    solveFactored(gram, along);
    scale(along, -1);
    multiplyInto(new Tensor(vector, [width, 1]), transposed(rows), new Tensor(along, [count, 1]), true);
  }
}

/**
 * Moves a vector that is nearly in a gate's cone into it, by making the rows that it violates tight, as well as those in
 * `tight`. If that fails the vector becomes zero, which is in every cone.
 */
export function* repair(cones: ConeRows, gate: number, tight: number[], vector: Float64Array): Task<void> {
  const rows = new Set(tight);
  for (let pass = 0; pass < MAX_PASSES && rows.size < cones.width; pass++) {
    if (rows.size > 0) yield* orthogonalize(cones, [...rows], vector);
    const allowed = TOLERANCE * norm(vector);
    const products = cones.products(vector, 0);
    let isInside = true;
    for (let row = 0; row < products.length; row++) {
      if ((1 - 2 * cones.masks.bit(gate, row)) * products[row] <= allowed) continue;
      rows.add(row);
      isInside = false;
    }
    if (isInside) return;
    yield;
  }
  vector.fill(0);
}
