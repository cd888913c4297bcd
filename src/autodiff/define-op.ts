import * as v from "valibot";
import { checkCount, outOfRange, wrongType } from "../common/errors.js";
import { callback, readOptions } from "../common/options.js";
import type { TensorLike } from "../tensor/compute/create.js";
import { keep } from "../tensor/compute/elementwise.js";
import { broadcastShape, formatShape, sameShape } from "../tensor/shape.js";
import { Tensor, view } from "../tensor/tensor.js";
import { copy, sumTo } from "./broadcast.js";
import { operand } from "./operands.js";
import { type Backward, record, untraced } from "./tape.js";

/** An op and its vector-Jacobian product. */
export interface OpDefinition<Inputs extends Tensor[]> {
  /** Computes the output in any way; ops used here are not differentiated. */
  forward: (...inputs: Inputs) => Tensor;
  /**
   * Gets the gradient by the output, then the inputs, then the output. It returns the gradient by the input, or an array
   * with one an input. Written in ops, it can be differentiated in turn. A gradient may keep the shape that its input
   * was broadcast to.
   */
  backward: (outputGradient: Tensor, ...values: [...inputs: Inputs, output: Tensor]) => Tensor | readonly Tensor[];
}

function readGradients(result: unknown, inputs: Tensor[], output: Tensor): Tensor[] {
  const gradients: unknown[] = Array.isArray(result) ? result : [result];
  checkCount("the result of backward", gradients.length, inputs.length, "gradient");
  return inputs.map(({ shape }, index) => {
    const gradient = gradients[index];
    const place = `backward's gradient by input ${index}`;
    if (!(gradient instanceof Tensor)) throw wrongType(place, gradient, "a tensor");
    // It may be one of the user's own tensors, which a result must not share storage with.
    if (sameShape(gradient.shape, shape)) return copy(gradient);
    const common = broadcastShape(shape, output.shape);
    if (common && sameShape(common, output.shape) && sameShape(common, gradient.shape)) return sumTo(gradient, shape);
    throw outOfRange(place, gradient, `shape ${formatShape(shape)}`);
  });
}

/** Makes a differentiable op from its forward and backward rules. */
export function defineOp<Inputs extends Tensor[]>(
  definition: OpDefinition<Inputs>,
): (...inputs: { [Index in keyof Inputs]: TensorLike }) => Tensor {
  readOptions(v.strictObject({ forward: callback(), backward: callback() }), definition, "definition");
  const { forward, backward } = definition;
  return (...values) => {
    const inputs = values.map((value, index) => operand(value, "op", `input ${index}`)) as Inputs;
    const result = untraced(() => forward(...inputs));
    if (!(result instanceof Tensor)) throw wrongType("the result of forward", result, "a tensor");
    // The tape asks for one input's gradient at a time, and `backward` gives them all at once.
    let last: { given: Tensor; gradients: Tensor[] } | undefined;
    if (!inputs.some((input) => input.isTraced())) return view(result, result.shape, result.stride);
    // `backward` is the caller's code and may hold on to what it gets, so it gets copies of its own, not the tape's.
    const saved = inputs.map((input) => (input.traces === 0 ? keep(input) : input)) as Inputs;
    const rule: Backward = (given, _, output, index) => {
      if (last?.given !== given)
        last = { given, gradients: readGradients(backward(given, ...saved, output), saved, output) };
      return last.gradients[index];
    };
    return record(keep(result), saved, rule, false);
  };
}
