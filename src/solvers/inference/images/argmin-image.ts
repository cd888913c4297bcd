/** The minimisers of a network with convolutions under many linear terms, and their derivatives. */
import { Budget } from "../../../common/budget.js";
import { allocateOwned, type Workspace } from "../../../tensor/memory/arena.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { addScaled, norm, scale } from "../../linalg/vectors.js";
import { readRow } from "../evaluator/stored-network.js";
import { noMinimizer } from "../methods/sequence.js";
import type { ConvexNetwork } from "../network.js";
import { asEnergies, weightsOf } from "../ops.js";
import type { Polytope } from "../polytope.js";
import type { SearchOptions } from "../types.js";
import { ImageEvaluator } from "./image-evaluator.js";
import { Lagrangian, type Multipliers } from "./lagrangian.js";
import { minimizeImage } from "./minimize-image.js";

/** The softness under which active kinks, windows and rows are held still. Each round gains about as many digits. */
const SOFTNESS = 1e-4;
const MOST_ROUNDS = 12;
/** A direction with no more than this share of the steepest curvature is flat, and its derivative is kept finite. */
const FLAT = 1e-10;

/** The minimisers, one a row, with each one's multipliers. */
export interface ImageMinimizers {
  y: Tensor;
  multipliers: Multipliers[];
}

export function minimizeImages(
  description: ConvexNetwork,
  domain: Polytope,
  linear: Tensor,
  options: SearchOptions,
  workspace: Workspace,
): ImageMinimizers {
  const network = new ImageEvaluator(description, workspace);
  const lagrangian = new Lagrangian(network, domain);
  const y = allocateOwned(linear.shape);
  const multipliers: Multipliers[] = [];
  for (let row = 0; row < linear.shape[0]; row++) {
    readRow(linear, row, network.linear);
    const result = minimizeImage(lagrangian, options);
    if (result.status !== "optimal") throw noMinimizer(row, result.status);
    y.data.set(result.y, row * network.inputs);
    multipliers.push(lagrangian.multipliers.map((part) => part.slice()));
  }
  return { y, multipliers };
}

/**
 * The gradients by `linear` and then by the weights, given that by the minimisers. For each row it solves the linearised
 * optimality conditions to the share `accuracy`, by the same method of multipliers.
 */
export function imageGradients(
  description: ConvexNetwork,
  domain: Polytope,
  { linear, y, multipliers, gradient }: ImageMinimizers & { linear: Tensor; gradient: Tensor },
  accuracy: number,
  workspace: Workspace,
): Tensor[] {
  const network = new ImageEvaluator(description, workspace);
  const lagrangian = new Lagrangian(network, domain);
  const [byLinear, ...byWeights] = [linear, ...weightsOf(asEnergies(description))].map(({ shape }) =>
    allocateOwned(shape),
  );
  const [point, force, residual] = [0, 1, 2].map(() => new Float64Array(network.inputs));
  for (let row = 0; row < y.shape[0]; row++) {
    readRow(linear, row, network.linear);
    lagrangian.measure(network.cutAt(readRow(y, row, point)));
    if (!lagrangian.isPlain) {
      for (const [index, part] of multipliers[row].entries()) lagrangian.multipliers[index].set(part);
      lagrangian.softness = SOFTNESS;
      lagrangian.valueAt(point);
      lagrangian.differentiate();
    }
    network.measureBends();
    const isFree = point.map((entry, i) => Number(entry > domain.lower[i] && entry < domain.upper[i]));
    scale(readRow(gradient, row, force), -1);
    const direction = byLinear.data.subarray(row * point.length, (row + 1) * point.length);
    const rates = lagrangian.multipliers.map((part) => new Float64Array(part.length));
    const damping = network.quadratic > 0 ? 0 : FLAT * lagrangian.curvature;
    residual.set(force);
    for (let round = 0; round < MOST_ROUNDS && norm(residual) > accuracy * norm(force); round++) {
      lagrangian.solve(direction, residual, isFree, damping, (accuracy * norm(force)) / 2, new Budget());
      // The multipliers take over what the penalties held, which leaves the penalties as the next residual.
      if (!lagrangian.isPlain) lagrangian.hessianTimes(direction, rates, true);
      residual.set(force);
      addScaled(residual, -1, lagrangian.hessianTimes(direction, rates));
      for (let i = 0; i < residual.length; i++) residual[i] = isFree[i] * residual[i] - damping * direction[i];
    }
    if (norm(force) > 0) network.addWeightRates(byWeights);
  }
  return [byLinear, ...byWeights];
}
