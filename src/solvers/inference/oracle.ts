/** A network's value and derivatives at one point at a time, for solvers that handle many networks. */
import { allocateOwned, type Workspace } from "../../tensor/memory/arena.js";
import { Tensor } from "../../tensor/tensor.js";
import type { Cut } from "./cut.js";
import { Evaluator } from "./evaluator/evaluator.js";
import { ImageEvaluator } from "./images/image-evaluator.js";
import { inWorkspace } from "./minimize.js";
import { type ConvexNetwork, inputsOf, isConvolutional } from "./network.js";

export { type Cut, VALUE_ROUNDING } from "./cut.js";

/** The arrays of a cut are overwritten by the next call. */
export interface Oracle {
  valueAt(y: Float64Array): number;
  cutAt(y: Float64Array): Cut;
  /** `cutAt`, which also writes the Hessian into `out`, row by row. Kinks add nothing to it. */
  hessianAt(y: Float64Array, out: Float64Array): Cut;
}

/** The oracle holds a copy of the weights, and lasts as long as `workspace`. */
export function createOracle(network: ConvexNetwork, workspace: Workspace): Oracle {
  const evaluator = isConvolutional(network)
    ? new ImageEvaluator(network, workspace)
    : Evaluator.of(network, workspace);
  const inputs = inputsOf(network);
  const cutAt = (y: Float64Array): Cut => {
    const cut = evaluator.cutAt(y);
    cut.value += evaluator.constant;
    cut.valueTerms += Math.abs(evaluator.constant);
    return cut;
  };
  return {
    valueAt: (y) => evaluator.forward(y) + evaluator.constant,
    cutAt,
    hessianAt(y, out) {
      const cut = cutAt(y);
      if (evaluator instanceof ImageEvaluator) {
        evaluator.measureBends();
        for (let i = 0; i < inputs; i++) out.set(evaluator.hessianTimes(y.map((_, k) => Number(k === i))), i * inputs);
        return cut;
      }
      evaluator.measureCurvatures();
      evaluator.writeHessian(new Tensor(out, [inputs, inputs]));
      for (let i = 0; i < inputs; i++) out[i * (inputs + 1)] += evaluator.quadratic;
      return cut;
    },
  };
}

export function hessianOf(network: ConvexNetwork, y: Float64Array): Tensor {
  const hessian = allocateOwned([y.length, y.length]);
  inWorkspace((workspace) => createOracle(network, workspace).hessianAt(y, hessian.data));
  return hessian;
}
