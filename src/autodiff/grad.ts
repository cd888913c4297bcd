import { badNumber, outOfRange, wrongType } from "../common/errors.js";
import { filled } from "../tensor/compute/elementwise.js";
import { isContiguous, Tensor } from "../tensor/tensor.js";
import { copy } from "./broadcast.js";
import { add } from "./elementwise.js";
import { scalar } from "./operands.js";
import { Trace } from "./tape.js";
import { formatPath, mapTree, type TensorsOf, type Tree } from "./tree.js";

/** A function's value, and its gradient by the first argument. */
export interface ValueAndGrad<Variables> {
  /** A tensor with one entry. */
  value: Tensor;
  /** Nested and shaped like the first argument. */
  grad: TensorsOf<Variables>;
}

/** Gives each gradient row-major storage of its own: an op may have passed one tensor, or a view, to several inputs. */
function separate(gradient: Tensor, seen: Set<Float64Array>): Tensor {
  const isOwn = gradient.size === gradient.data.length && isContiguous(gradient) && !seen.has(gradient.data);
  seen.add(gradient.data);
  return isOwn ? gradient : copy(gradient);
}

/**
 * Turns `f`, which returns a tensor with one entry, into a function that also gives the gradient by its first
 * argument: a tensor, or arrays and records of them. It may be used inside another differentiated function.
 */
export function valueAndGrad<Variables extends Tree, Rest extends unknown[]>(
  f: (parameters: Variables, ...rest: Rest) => Tensor,
): (parameters: Variables, ...rest: Rest) => ValueAndGrad<Variables> {
  if (typeof f !== "function") throw wrongType("f", f, "a function");
  return (parameters, ...rest) => {
    const trace = new Trace();
    try {
      const variables: Tensor[] = [];
      const traced = mapTree(parameters, ["parameters"], (leaf, path) => {
        if (typeof leaf === "number" && !Number.isFinite(leaf)) throw badNumber(formatPath(path), leaf);
        variables.push(trace.variable(typeof leaf === "number" ? scalar(leaf) : leaf));
        return variables[variables.length - 1];
      });
      const output = f(traced as Variables, ...rest);
      if (!(output instanceof Tensor)) throw wrongType("the result of f", output, "a tensor, computed with ops");
      if (output.size !== 1) throw outOfRange("the result of f", output, "a scalar; reduce it with sum or mean");

      const gradients = trace.backward(output, filled(output.shape, 1), variables.length, add);
      const seen = new Set<Float64Array>();
      let index = 0;
      const gradient = mapTree(parameters, ["parameters"], () => {
        const found = gradients[index];
        const { shape } = variables[index++];
        return found === undefined ? filled(shape, 0) : separate(found, seen);
      });
      // The output may be a view of a parameter, which an optimiser is about to change.
      return { value: copy(output), grad: gradient as TensorsOf<Variables> };
    } finally {
      trace.close();
    }
  };
}

/** As `valueAndGrad`, with the gradient alone. It nests: `grad(grad(f))` is the second derivative. */
export function grad<Variables extends Tree, Rest extends unknown[]>(
  f: (parameters: Variables, ...rest: Rest) => Tensor,
): (parameters: Variables, ...rest: Rest) => TensorsOf<Variables> {
  const both = valueAndGrad(f);
  return (parameters, ...rest) => both(parameters, ...rest).grad;
}
