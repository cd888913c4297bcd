/** The minimisers of f(y) + linear·y for many linear terms, and their derivatives. */
import { add, mul, neg, sub } from "../../autodiff/elementwise.js";
import { grad } from "../../autodiff/grad.js";
import { sum } from "../../autodiff/reductions.js";
import { record, untraced } from "../../autodiff/tape.js";
import { keep } from "../../tensor/compute/elementwise.js";
import { Workspace } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";
import { Evaluator } from "./evaluator/evaluator.js";
import { type Sensitivities, sensitivitiesAt } from "./methods/sensitivity.js";
import { minimizeEach } from "./methods/sequence.js";
import { type ConvexNetwork, curvesOf } from "./network.js";
import { asEnergies, type Energies, evaluateWith, weightsOf, withWeights } from "./ops.js";
import type { Polytope } from "./polytope.js";

function withEvaluator<Result>(
  network: ConvexNetwork,
  use: (evaluator: Evaluator, workspace: Workspace) => Result,
): Result {
  const workspace = new Workspace();
  try {
    return use(Evaluator.of(network, workspace), workspace);
  } finally {
    workspace.release();
  }
}

/**
 * The optimality conditions say that the gradient of L = f − Σ cost·a and each active unit's pre-activation a stay zero. So the
 * gradient by the weights is that of −(∇L·direction + Σ multiplier·a), with the sensitivities as constants.
 */
function gradientsByWeights(energies: Energies, y: Tensor, { directions, kinks }: Sensitivities): Tensor[] {
  const curves = curvesOf(energies);
  return grad((weights: Tensor[]) => {
    const conditions: Tensor[] = [];
    const lagrangian = (points: Tensor): Tensor => {
      const prices: Tensor[] = [];
      const values = evaluateWith(withWeights(energies, weights), points, (pre, layer) => {
        const kink = kinks[layer];
        if (kink === undefined) return curves[layer].apply(pre);
        prices.push(sum(mul(pre, kink.costs)));
        conditions.push(sum(mul(pre, kink.multipliers)));
        return mul(pre, kink.slopes);
      });
      return prices.reduce((total, price) => sub(total, price), sum(values));
    };
    const stationarity = sum(mul(grad(lagrangian)(y), directions));
    return neg(conditions.reduce((total, condition) => add(total, condition), stationarity));
  })(weightsOf(energies));
}

/**
 * The minimiser for each row of `linear`, as an op on it and on the weights of `energies`, which are those of `network`.
 * It throws if a row has none.
 */
export function argmin(network: ConvexNetwork, energies: Energies, linear: Tensor, domain: Polytope): Tensor {
  const slopes = keep(linear);
  const y = withEvaluator(network, (evaluator, workspace) => minimizeEach(evaluator, domain, slopes, workspace));
  const inputs = [linear, ...weightsOf(energies)];
  if (!inputs.some((input) => input.isTraced())) return y;
  // The tape asks for one input's gradient at a time, and each solve serves them all.
  let last: { given: Tensor; found: Sensitivities; byWeights?: Tensor[] } | undefined;
  const gradientBy = (index: number, given: Tensor): Tensor => {
    if (last?.given !== given) {
      const found = withEvaluator(network, (evaluator, workspace) =>
        sensitivitiesAt(evaluator, domain, { linear: slopes, y, gradient: given }, workspace),
      );
      last = { given, found };
    }
    if (index === 0) return neg(last.found.directions);
    last.byWeights ??= gradientsByWeights(asEnergies(network), y, last.found);
    return last.byWeights[index - 1];
  };
  const refuse = (): never => {
    throw new TypeError("argmin has no second derivative; expected it under one grad only");
  };
  const places = [...inputs.keys()].filter((place) => inputs[place].isTraced());
  const traced = places.map((place) => inputs[place]);
  return record(keep(y), traced, (given, _, output, index) => {
    const gradient = untraced(() => gradientBy(places[index], given));
    return record(gradient, [given, output], refuse);
  });
}
