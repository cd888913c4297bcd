import * as v from "valibot";
import { badNumber, outOfRange, wrongType } from "../common/errors.js";
import { nonNegativeNumber, numberWhere, positiveNumber, readOptions } from "../common/options.js";
import { readTensor } from "../tensor/arguments.js";
import { Op } from "../tensor/assembly/codes.js";
import { copyInto, foldTo, keep } from "../tensor/compute/elementwise.js";
import { allocateOwned } from "../tensor/memory/arena.js";
import { formatShape, sameShape } from "../tensor/shape.js";
import { isContiguous, Tensor } from "../tensor/tensor.js";
import { add } from "./elementwise.js";
import { METHODS, type Method, Stepper } from "./rules.js";
import { formatPath, mapTree, type Path, type TensorsOf, type Tree } from "./tree.js";

/** What every optimiser takes. */
export interface OptimizerOptions {
  /** The step size. Default: 0.001 for Adam, and otherwise 0.01. */
  learningRate?: number;
  /** λ, where λ times each parameter is added to its gradient. Default 0. */
  weightDecay?: number;
}

/** The options of `sgd`. */
export interface SgdOptions extends OptimizerOptions {
  /** The share of the last direction that is added to the gradient. Default 0. */
  momentum?: number;
}

/** The options of `adaGrad`. */
export interface AdaGradOptions extends OptimizerOptions {
  /** Added to the divisor. Default: 1e-10 for AdaGrad and 1e-8 for Adam. */
  epsilon?: number;
}

/** The options of `adam`. */
export interface AdamOptions extends AdaGradOptions {
  /** The decay of the gradients' mean. Default 0.9. */
  beta1?: number;
  /** The decay of the squared gradients' mean. Default 0.999. */
  beta2?: number;
}

/** Updates the tensors that it was made with. */
export interface Optimizer<Variables> {
  /** The step size, which a schedule may change between steps. */
  learningRate: number;
  /** Updates the parameters in place. A gradient that is mis-shaped or not finite is refused, and nothing changes. */
  step(gradients: TensorsOf<Variables>): void;
}

interface Slot {
  weights: Tensor;
  stepper: Stepper;
  /** Where the tensor stands among the parameters. A tensor that stands twice gets the sum of its gradients. */
  paths: Path[];
}

function gradientAt(gradients: unknown, path: Path, { shape }: Tensor): Tensor {
  let found = gradients;
  for (let i = 1; i < path.length; i++) found = (found as Record<string, unknown> | undefined)?.[path[i]];
  if (!(found instanceof Tensor)) throw wrongType(formatPath(path), found, "a tensor");
  if (!sameShape(found.shape, shape)) throw outOfRange(formatPath(path), found, `shape ${formatShape(shape)}`);
  if (found.isTraced()) found.refuseTraced(formatPath(path));
  // The sum is a quick test. Reading the tensor then names the entry, unless the sum merely overflowed.
  if (!Number.isFinite(foldTo([], Op.Add, found).item())) readTensor(found, formatPath(path));
  return isContiguous(found) ? found : keep(found);
}

function optimizer<Variables>(
  parameters: Variables,
  method: Method,
  { learningRate, weightDecay }: Required<OptimizerOptions>,
): Optimizer<Variables> {
  const slots = new Map<Tensor, Slot>();
  mapTree(parameters, ["parameters"], (weights, path) => {
    if (typeof weights === "number")
      throw wrongType(formatPath(path), weights, "a tensor, which can be updated in place");
    weights.refuseTraced(formatPath(path));
    const slot = slots.get(weights) ?? {
      weights,
      stepper: new Stepper(method, weights.shape, allocateOwned),
      paths: [],
    };
    slot.paths.push(path.with(0, "gradients"));
    slots.set(weights, slot);
  });
  const list = [...slots.values()];
  const result: Optimizer<Variables> = {
    learningRate,
    step(gradients) {
      const rate = result.learningRate;
      if (!(Number.isFinite(rate) && rate >= 0)) throw badNumber("learningRate", rate, "a finite number, at least 0");
      const checked = list.map(({ weights, paths }) =>
        paths.map((path) => gradientAt(gradients, path, weights)).reduce((a, b) => add(a, b)),
      );
      for (const [i, { weights, stepper }] of list.entries()) {
        const target = isContiguous(weights) ? weights : keep(weights);
        stepper.step(target, checked[i], rate, weightDecay, Number.NEGATIVE_INFINITY);
        if (target !== weights) copyInto(weights, target);
      }
    },
  };
  return result;
}

function commonOptions(learningRate: number) {
  return {
    learningRate: v.optional(nonNegativeNumber(), learningRate),
    weightDecay: v.optional(nonNegativeNumber(), 0),
  };
}

function share(fallback: number): v.OptionalSchema<v.GenericSchema<number>, number> {
  return v.optional(
    numberWhere((value) => value >= 0 && value < 1, "a number from 0 to below 1"),
    fallback,
  );
}

/** Stochastic gradient descent, with optional momentum. */
export function sgd<Variables extends Tree>(parameters: Variables, options?: SgdOptions): Optimizer<Variables> {
  const { momentum, ...common } = readOptions(v.strictObject({ ...commonOptions(0.01), momentum: share(0) }), options);
  return optimizer(parameters, { ...METHODS.sgd, momentum }, common);
}

/** AdaGrad (Duchi, Hazan and Singer, 2011). */
export function adaGrad<Variables extends Tree>(parameters: Variables, options?: AdaGradOptions): Optimizer<Variables> {
  const schema = v.strictObject({
    ...commonOptions(0.01),
    epsilon: v.optional(positiveNumber(), METHODS.adagrad.epsilon),
  });
  const { epsilon, ...common } = readOptions(schema, options);
  return optimizer(parameters, { ...METHODS.adagrad, epsilon }, common);
}

/** Adam (Kingma and Ba, 2015). */
export function adam<Variables extends Tree>(parameters: Variables, options?: AdamOptions): Optimizer<Variables> {
  const schema = v.strictObject({
    ...commonOptions(0.001),
    epsilon: v.optional(positiveNumber(), METHODS.adam.epsilon),
    beta1: share(METHODS.adam.momentum),
    beta2: share(METHODS.adam.beta2),
  });
  const { epsilon, beta1, beta2, ...common } = readOptions(schema, options);
  return optimizer(parameters, { name: "adam", momentum: beta1, beta2, epsilon }, common);
}
