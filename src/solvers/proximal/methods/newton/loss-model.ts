import type { Task } from "../../../../common/task.js";
import type { Workspace } from "../../../../tensor/memory/arena.js";
import type { Tensor } from "../../../../tensor/tensor.js";
import { factorize, solveFactored } from "../../../linalg/cholesky.js";
import { addScaled, addScaledAt } from "../../../linalg/vectors.js";
import { overRows } from "../../losses/loss.js";
import type { ActiveBlock, Composite } from "../composite.js";
import { Curvature } from "../curvature.js";
import { faceGram, rowGram, wholeBlocks } from "../gram.js";

/** The curvature is measured again once a row's root of it has grown or shrunk by this factor. */
const CURVATURE_DRIFT = 1.25;

/**
 * The loss to second order about some predictions, with its prox: argmin q(A·x) + Σ ‖x_b − c_b‖² / (2·step_b). One
 * factorisation serves many calls. It is of the rows or of the design's distinct columns, whichever are fewer.
 */
export class LossModel {
  /** The side of the factorised matrix. */
  private readonly side: number;
  /** The predictions about which the loss is expanded. */
  private readonly origin: Float64Array;
  /** Aᵀ∇f(origin); with the columns factorised, less Aᵀ·∇²f·origin. */
  private readonly slope: Float64Array;
  private readonly blocks: ActiveBlock[];
  /** For each distinct column, the sum of its copies' unit steps. */
  private readonly columnSteps: Float64Array;
  private readonly isByRow: boolean;
  private readonly factor: Tensor;
  private readonly solution: Float64Array;
  private curvature: Curvature | undefined;
  private gram: Tensor | undefined;
  private stepSize = 0;

  constructor(
    private readonly problem: Composite,
    unitSteps: Float64Array,
    workspace: Workspace,
  ) {
    const { rows, offsets, mirrored } = problem.design;
    const size = offsets[unitSteps.length];
    this.columnSteps = new Float64Array(offsets[unitSteps.length - mirrored]);
    this.blocks = wholeBlocks(problem.design, unitSteps);
    for (const { block, step } of this.blocks) this.columnSteps.fill(step, offsets[block], offsets[block + 1]);
    this.isByRow = rows < this.columnSteps.length;
    this.side = this.isByRow ? rows : this.columnSteps.length;
    this.factor = workspace.zeros([this.side, this.side]);
    this.solution = new Float64Array(this.side);
    this.origin = new Float64Array(rows);
    this.slope = new Float64Array(size);
  }

  /** Expands the loss about `predictions`, for steps of `stepSize` units. */
  *expand(predictions: Float64Array, stepSize: number): Task<void> {
    const { design, loss } = this.problem;
    const measured = yield* Curvature.at(loss, predictions);
    const curvature = this.curvature && isNear(measured.roots, this.curvature.roots) ? this.curvature : measured;
    // A solve may end at any yield, and the next must not trust what this one left half done.
    this.curvature = undefined;
    if (curvature === measured) this.gram = yield* (this.isByRow ? rowGram : faceGram)(design, this.blocks, curvature);
    if (curvature === measured || stepSize !== this.stepSize) yield* this.refactorize(stepSize);
    this.curvature = curvature;
    this.origin.set(predictions);
    const duals = new Float64Array(design.rows);
    yield* overRows(loss, (part, slice) => part.gradient(slice(predictions), slice(duals)));
    if (!this.isByRow) {
      const bent = predictions.slice();
      curvature.multiplyTransposed(bent);
      curvature.multiply(bent);
      addScaled(duals, -1, bent);
    }
    yield* design.multiplyTransposed(duals, this.slope);
  }

  /** Writes the model's gradient at the prox of `centre`, which is therefore centre − step·gradient. */
  *gradientAtProx(centre: Float64Array, gradient: Float64Array): Task<void> {
    const { solution, slope, columnSteps, stepSize, origin } = this;
    const { design } = this.problem;
    const distinct = columnSteps.length;
    const net = gradient.fill(0);
    for (let j = 0; j < distinct; j++) net[j] = centre[j] - stepSize * columnSteps[j] * slope[j];
    addScaledAt(net, 0, -1, centre, distinct, centre.length - distinct);
    if (this.isByRow) {
      const curvature = this.curvature as Curvature;
      yield* design.multiply(net, solution);
      addScaled(solution, -1, origin);
      curvature.multiplyTransposed(solution);
      solveFactored(this.factor, solution);
      curvature.multiply(solution);
      yield* design.multiplyTransposed(solution, gradient);
    } else {
      for (let j = 0; j < distinct; j++) solution[j] = net[j] / (stepSize * columnSteps[j]);
      solveFactored(this.factor, solution);
      for (let j = 0; j < distinct; j++) gradient[j] = (net[j] - solution[j]) / (stepSize * columnSteps[j]);
      addScaledAt(gradient, distinct, -1, gradient, 0, centre.length - distinct);
    }
    addScaled(gradient, 1, slope);
  }

  private *refactorize(stepSize: number): Task<void> {
    const { side, columnSteps, isByRow } = this;
    const { data } = this.factor;
    const gram = (this.gram as Tensor).data;
    const factor = isByRow ? stepSize : 1;
    for (let i = 0; i < side; i++) {
      for (let at = i * side; at <= i * side + i; at++) data[at] = factor * gram[at];
      data[i * side + i] += isByRow ? 1 : 1 / (stepSize * columnSteps[i]);
      if (i % 256 === 255) yield;
    }
    yield* factorize(this.factor);
    this.stepSize = stepSize;
  }
}

function isNear(roots: Float64Array, earlier: Float64Array): boolean {
  return roots.every((root, i) => root <= CURVATURE_DRIFT * earlier[i] && earlier[i] <= CURVATURE_DRIFT * root);
}
