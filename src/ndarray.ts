/**
 * The bridge to ndarray and cwise. They generate code at run time, which a strict Content-Security-Policy forbids, so
 * they stay out of the main entry.
 */
import ndarray, { type NdArray } from "ndarray";
import { add, defineOp, mul, ones, reshape, slice, Tensor, type TensorLike, zeros } from "./index.js";

/** What `cwise({ args, body })` returns, when every one of `args` is `"array"`. */
export type CwiseKernel = (output: NdArray, ...others: NdArray[]) => void;

/** The two kernels of an element-wise op. Each assigns to its first arguments and only reads the others. */
export interface CwiseKernels {
  /** `(output, ...inputs)`. */
  forward: CwiseKernel;
  /** `(...gradients by the inputs, gradient by the output, ...inputs)`. */
  backward: CwiseKernel;
}

/** An ndarray over the tensor's own storage: a write to either shows in both. */
export function toNdarray(tensor: Tensor): NdArray<Float64Array> {
  if (!(tensor instanceof Tensor)) throw new TypeError(`tensor is of type ${typeof tensor}; expected a Tensor`);
  tensor.refuseTraced("tensor");
  return ndarray(tensor.data, [...tensor.shape], [...tensor.stride], tensor.offset);
}

function checkKernels(kernels: CwiseKernels): void {
  for (const name of ["forward", "backward"] as const) {
    // A bare body would run without an error, assign to its own parameters and leave the output at zero.
    if (typeof kernels?.[name] !== "function" || !kernels[name].name.endsWith("_cwise_thunk")) {
      throw new TypeError(`kernels.${name} is not a cwise kernel; expected the result of cwise({ args, body })`);
    }
  }
  const { forward, backward, ...others } = kernels;
  for (const name of Object.keys(others)) throw new TypeError(`kernels.${name} is not a known option`);
  if (forward.length < 2) throw new RangeError("kernels.forward takes no input; expected (output, ...inputs)");
  if (backward.length !== 2 * forward.length - 1) {
    throw new RangeError(`kernels.backward takes ${backward.length} arrays; expected ${2 * forward.length - 1}`);
  }
}

/** The kernel's `count` outputs, stacked along a new first axis. */
function runKernel(kernel: CwiseKernel, count: number, inputs: Tensor[]): Tensor {
  const { shape, size } = inputs.reduce((sum, input) => add(sum, input));
  const outputs = zeros([count, ...shape]);
  // Flat arrays let cwise compile one loop for all shapes, and it has none for a scalar.
  const flatten = (input: Tensor): Tensor => reshape(input.size === size ? input : mul(input, ones(shape)), [size]);
  const rows = Array.from({ length: count }, (_, i) => ndarray(outputs.data, [size], [1], outputs.offset + i * size));
  Reflect.apply(kernel, undefined, [...rows, ...inputs.map((input) => toNdarray(flatten(input)))]);
  return outputs;
}

/** Overwrites each of the stacked gradients with zero where the output's is zero, though the op's slope be infinite. */
function keepZeros(stacked: Tensor, outputGradient: Tensor): Tensor {
  const { data, offset, size } = reshape(outputGradient, [-1]);
  for (let at = 0; at < stacked.size; at++) if (data[offset + (at % size)] === 0) stacked.data[at] = 0;
  return stacked;
}

function unstack(stacked: Tensor): Tensor[] {
  const [count, ...shape] = stacked.shape;
  return Array.from({ length: count }, (_, i) => reshape(slice(stacked, [i], [i + 1]), shape));
}

/** Makes an element-wise op whose inputs broadcast. It can be differentiated once; a second derivative throws. */
export function cwiseOp(kernels: CwiseKernels): (...inputs: TensorLike[]) => Tensor {
  checkKernels(kernels);
  const { forward, backward } = kernels;
  const count = forward.length - 1;
  // As an op of its own, the gradient can refuse to be differentiated; as a constant, it would silently give zero.
  const gradients = defineOp<Tensor[]>({
    forward: (...values) => keepZeros(runKernel(backward, count, values), values[0]),
    backward: () => {
      throw new TypeError("an op from cwiseOp has no second derivative; expected one from defineOp, written in ops");
    },
  });
  const op = defineOp<Tensor[]>({
    forward: (...inputs) => unstack(runKernel(forward, 1, inputs))[0],
    backward: (outputGradient, ...values) => unstack(gradients(outputGradient, ...values.slice(0, count))),
  });
  return (...inputs) => {
    if (inputs.length !== count) throw new TypeError(`the op got ${inputs.length} inputs; expected ${count}`);
    return op(...inputs);
  };
}
