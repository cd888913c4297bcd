import type { Task } from "../../../common/task.js";
import { SLICE_WORK } from "../../linalg/slices.js";
import type { Design } from "../designs/design.js";
import type { GatedDesign } from "../designs/gated.js";
import { type DualPoint, type Loss, overRows } from "../losses/loss.js";
import type { Face, Penalty } from "../penalties/penalty.js";

/** The composite problem min loss(A·z) + Σ penalty_b(z_b), with one penalty for each block of the design A. */
export interface Composite {
  design: Design;
  loss: Loss;
  penalties: readonly Penalty[];
}

export interface GatedComposite extends Composite {
  design: GatedDesign;
}

/** A block whose prox moves with its argument, and the block's step. */
export interface ActiveBlock extends Face {
  block: number;
  step: number;
}

/**
 * Calls `visit` on each block, after finding its prox at `point` if there is one. It yields as often as if each visit
 * made a few passes over the block's columns.
 */
export function* forEachBlock(
  { design, penalties }: Composite,
  point: Float64Array | undefined,
  visit: (penalty: Penalty, start: number, block: number) => void,
): Task<void> {
  const { offsets, rows } = design;
  let work = 0;
  for (let block = 0; block < penalties.length; block++) {
    while (point && !penalties[block].findProx(point, offsets[block])) yield;
    visit(penalties[block], offsets[block], block);
    const size = offsets[block + 1] - offsets[block];
    work += 8 * size * (rows + size * size);
    if (work > SLICE_WORK) {
      work = 0;
      yield;
    }
  }
}

/** The blocks whose latest prox is not zero, among those with a step above zero. */
export function activeBlocks({ penalties }: Composite, steps: Float64Array): ActiveBlock[] {
  const active: ActiveBlock[] = [];
  for (let block = 0; block < penalties.length; block++) {
    const face = steps[block] > 0 ? penalties[block].face() : undefined;
    if (face) active.push({ basis: face.basis, radial: face.radial, shrink: face.shrink, block, step: steps[block] });
  }
  return active;
}

export function lossAt(loss: Loss, predictions: Float64Array): Task<number> {
  return overRows(loss, (part, slice) => part.value(slice(predictions)));
}

/** The objective at `weights`, whose product with the design is `predictions`. */
export function* objectiveAt(problem: Composite, weights: Float64Array, predictions: Float64Array): Task<number> {
  let sum = yield* lossAt(problem.loss, predictions);
  yield* forEachBlock(problem, undefined, (penalty, start) => {
    sum += penalty.value(weights, start);
  });
  return sum;
}

/** Writes `start` into `weights`, or zeros if they have no more loss, with their predictions and their dual point. */
export function* startAt(
  { design, loss }: Composite,
  lossAtZero: number,
  start: Float64Array | undefined,
  weights: Float64Array,
  fitted: Float64Array,
  point: DualPoint,
): Task<void> {
  if (start) yield* design.multiply(start, fitted);
  if (start && (yield* lossAt(loss, fitted)) < lossAtZero) weights.set(start);
  else for (const vector of [weights, fitted]) vector.fill(0);
  point.predictions.set(fitted);
  yield* overRows(loss, (part, slice) => part.gradient(slice(fitted), slice(point.duals)));
}
