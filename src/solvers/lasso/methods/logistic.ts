import { Op } from "../../../tensor/assembly/codes.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import { Block } from "../../linalg/block.js";
import { dot } from "../../linalg/vectors.js";
import { LogisticLoss } from "../../proximal/losses/logistic.js";

/** Below this, a series gives (1 − u)·log(1 − u) more accurately than a logarithm does. */
const SMALL_PROBABILITY = 1e-5;
/**
 * A row that is far on the wrong side has a slope but next to no curvature, so a Newton step would overshoot without
 * limit. Its curvature is raised to that of a row which gives its class this probability.
 */
const LEAST_RIGHT = 0.01;
/** Stands for 0 under a logarithm. */
const TINY = 1e-300;

/**
 * The logistic loss for targets of 0 and 1, with its exponentials and logarithms in the kernels. In plain JavaScript
 * they would take most of a path's time. Each row is read through the probability u of its wrong class.
 */
export class BinaryLoss extends LogisticLoss {
  private readonly block: Block<"signs" | "first" | "second">;
  private readonly inverseShares: Float64Array;

  constructor(targets: Float64Array, shares: Float64Array, workspace: Workspace) {
    super(targets, shares);
    const rows = targets.length;
    this.block = new Block(workspace, { signs: rows, first: rows, second: rows });
    this.block.vectors.signs.set(targets.map((target) => 1 - 2 * target));
    this.inverseShares = shares.map((share) => (share > TINY ? 1 / share : 0));
  }

  /** `op` of each row's logit for its wrong class. */
  private ofLogits(op: Op, predictions: Float64Array): Float64Array {
    const { signs, first } = this.block.vectors;
    first.set(predictions);
    this.block.map(first, Op.Mul, first, signs);
    this.block.map(first, op, first);
    return first;
  }

  override value(predictions: Float64Array): number {
    return dot(this.shares, this.ofLogits(Op.Softplus, predictions));
  }

  override gradient(predictions: Float64Array, out: Float64Array): void {
    const { shares } = this;
    const { signs } = this.block.vectors;
    const wrong = this.ofLogits(Op.Sigmoid, predictions);
    for (let i = 0; i < out.length; i++) out[i] = shares[i] * signs[i] * wrong[i];
  }

  override curvature(predictions: Float64Array, out: Float64Array): void {
    const { shares } = this;
    const wrong = this.ofLogits(Op.Sigmoid, predictions);
    for (let i = 0; i < out.length; i++) out[i] = shares[i] * wrong[i] * Math.max(1 - wrong[i], LEAST_RIGHT);
  }

  override dualValue(duals: Float64Array, factor: number): number {
    const { shares, inverseShares, block } = this;
    const { first, second } = block.vectors;
    for (let i = 0; i < duals.length; i++) {
      const u = factor * Math.abs(duals[i]) * inverseShares[i];
      first[i] = u + TINY;
      second[i] = u < 1 ? 1 - u : TINY;
    }
    block.map(first, Op.Log, first);
    block.map(second, Op.Log, second);
    let entropy = 0;
    for (let i = 0; i < duals.length; i++) {
      const u = factor * Math.abs(duals[i]) * inverseShares[i];
      const rest = u < SMALL_PROBABILITY ? u * (u * (1 / 2 + u / 6) - 1) : u < 1 ? (1 - u) * second[i] : 0;
      entropy -= shares[i] * (u * first[i] + rest);
    }
    return entropy;
  }
}
