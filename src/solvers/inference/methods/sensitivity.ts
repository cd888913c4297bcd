/**
 * How minimisers move with their problems. On the active set the optimality conditions are equations, and a gradient g
 * by the minimiser passes back through one linear solve with them: H·direction + Σ multiplier·∇constraint = g.
 */
import { Budget } from "../../../common/budget.js";
import { allocateOwned, type Workspace } from "../../../tensor/memory/arena.js";
import type { Tensor } from "../../../tensor/tensor.js";
import type { Evaluator } from "../evaluator/evaluator.js";
import { localScales, measureScales } from "../evaluator/scales.js";
import { readRow } from "../evaluator/stored-network.js";
import type { Polytope } from "../polytope.js";
import { KinkedModel } from "./kinked-model.js";
import { modelOf } from "./newton.js";

/** A direction with no more curvature than this share of the function's change is flat: the minimiser is not unique. */
const FLAT = 1e-12;

/** Each tensor has a row for each minimiser. */
export interface Sensitivities {
  directions: Tensor;
  /** For each hidden layer with kinks: the slope on each unit's side, and the active ones' costs and multipliers. */
  kinks: (Record<"slopes" | "costs" | "multipliers", Tensor> | undefined)[];
}

export function sensitivitiesAt(
  network: Evaluator,
  domain: Polytope,
  { linear, y, gradient }: Record<"linear" | "y" | "gradient", Tensor>,
  workspace: Workspace,
): Sensitivities {
  const { inputs, starts, curves } = network;
  const [rows] = y.shape;
  const directions = allocateOwned(y.shape);
  const kinks = curves.map(({ kind }, layer) => {
    const shape = [rows, starts[layer + 1] - starts[layer]];
    if (kind !== "kinked") return undefined;
    return { slopes: allocateOwned(shape), costs: allocateOwned(shape), multipliers: allocateOwned(shape) };
  });
  const model = modelOf(network, domain, workspace);
  // Where kinks and curves mix, the Hessian depends on the dual solution, which takes one solve to find.
  const solves = kinks.some(Boolean) && !kinks.every(Boolean) ? 2 : 1;
  const [point, spare] = [new Float64Array(inputs), new Float64Array(inputs)];
  const budget = new Budget();
  for (let row = 0; row < rows; row++) {
    network.setLinear(readRow(linear, row, spare));
    const scales = measureScales(network, domain, readRow(y, row, point));
    for (let left = solves; left > 0; left--) {
      const cut = network.cutAt(point);
      model.solveAt(cut, localScales(scales, cut), FLAT, budget);
      if (model instanceof KinkedModel) model.predictedSlopes(0);
    }
    const direction = directions.data.subarray(row * inputs, (row + 1) * inputs);
    const multipliers = model.respondTo(readRow(gradient, row, spare), direction, FLAT);
    if (!(model instanceof KinkedModel)) continue;
    const byUnit = {
      slopes: network.slopes,
      costs: model.unitCosts(),
      multipliers: multipliers.subarray(inputs + domain.rows.length),
    };
    for (const [layer, kink] of kinks.entries()) {
      const [first, end] = [starts[layer], starts[layer + 1]];
      for (const name of ["slopes", "costs", "multipliers"] as const) {
        kink?.[name].data.set(byUnit[name].subarray(first, end), row * (end - first));
      }
    }
  }
  return { directions, kinks };
}
