/** The element-wise ops, each beside its gradient `g`. They broadcast as NumPy does. */

import { Op } from "../tensor/assembly/codes.js";
import type { TensorLike } from "../tensor/compute/create.js";
import { mapInto } from "../tensor/compute/elementwise.js";
import { allocate } from "../tensor/memory/arena.js";
import { broadcastShape, formatShape, type Shape } from "../tensor/shape.js";
import type { Tensor } from "../tensor/tensor.js";
import { sumTo } from "./broadcast.js";
import { operand } from "./operands.js";
import { type Backward, isInBackwardPass, record } from "./tape.js";

/** An op on each entry of a tensor. */
export type UnaryOp = (x: TensorLike) => Tensor;
/** An op on each pair of entries of two tensors that broadcast together. */
export type BinaryOp = (a: TensorLike, b: TensorLike) => Tensor;

type PartialGradient = (g: Tensor, a: Tensor, b: Tensor, output: Tensor) => Tensor;

function unary(name: string, op: Op, gradient: (g: Tensor, x: Tensor, output: Tensor) => Tensor): UnaryOp {
  const backward: Backward = (g, inputs, output) => gradient(g, inputs[0], output);
  return (value) => {
    const x = operand(value, name);
    return record(mapInto(allocate(x.shape), op, x), [x], backward);
  };
}

function binary(name: string, op: Op, byA: PartialGradient, byB: PartialGradient): BinaryOp {
  const backward: Backward = (g, inputs, output, index) =>
    sumTo((index === 0 ? byA : byB)(g, inputs[0], inputs[1], output), inputs[index].shape);
  const backwardOp = op === Op.Mul ? Op.MulKeepingZeros : op === Op.Div ? Op.DivKeepingZeros : op;
  const readsConstants = op !== Op.Add && op !== Op.Sub;
  return (left, right) => {
    const a = operand(left, name, "a");
    const b = operand(right, name, "b");
    const shape = broadcastShape(a.shape, b.shape);
    if (shape === undefined) {
      const shapes = `a has shape ${formatShape(a.shape)} and b has shape ${formatShape(b.shape)}`;
      throw new RangeError(`${name}: ${shapes}; expected shapes that broadcast together`);
    }
    const output = mapInto(allocate(shape), isInBackwardPass() ? backwardOp : op, a, b);
    return record(output, [a, b], backward, readsConstants);
  };
}

/** @internal 1 where a > b, ½ where they tie, and otherwise 0, as a constant. */
export function step(a: Tensor, b: Tensor, shape: Shape): Tensor {
  return mapInto(allocate(shape), Op.Step, a, b);
}

/** @internal `a` where `b > 0`, and otherwise 0. */
export const gate: BinaryOp = binary(
  "gate",
  Op.Gate,
  (g, _, b) => gate(g, b),
  (g) => mul(g, 0),
);

/** a + b. */
export const add: BinaryOp = binary(
  "add",
  Op.Add,
  (g) => g,
  (g) => g,
);

/** a − b. */
export const sub: BinaryOp = binary(
  "sub",
  Op.Sub,
  (g) => g,
  (g) => neg(g),
);

/** a · b, entry by entry. */
export const mul: BinaryOp = binary(
  "mul",
  Op.Mul,
  (g, _, b) => mul(g, b),
  (g, a) => mul(g, a),
);

/** a / b. */
export const div: BinaryOp = binary(
  "div",
  Op.Div,
  (g, _, b) => div(g, b),
  (g, _, b, quotient) => neg(mul(g, div(quotient, b))),
);

/** The larger of a and b. At a tie each gets half of the gradient. */
export const maximum: BinaryOp = binary(
  "maximum",
  Op.Maximum,
  (g, a, b) => mul(g, step(a, b, g.shape)),
  (g, a, b) => mul(g, step(b, a, g.shape)),
);

/** −x. */
export const neg: UnaryOp = unary("neg", Op.Neg, (g) => neg(g));

/** |x|. Its gradient at 0 is 0. */
export const abs: UnaryOp = unary("abs", Op.Abs, (g, x) => mul(g, mapInto(allocate(x.shape), Op.Sign, x)));

/** x². */
export const square: UnaryOp = unary("square", Op.Square, (g, x) => mul(g, add(x, x)));

/** √x. */
export const sqrt: UnaryOp = unary("sqrt", Op.Sqrt, (g, _, root) => div(g, add(root, root)));

/** eˣ. */
export const exp: UnaryOp = unary("exp", Op.Exp, (g, _, power) => mul(g, power));

/** The natural logarithm. */
export const log: UnaryOp = unary("log", Op.Log, (g, x) => div(g, x));

/** max(x, 0). Its gradient at 0 is 0. */
export const relu: UnaryOp = unary("relu", Op.Relu, (g, x) => gate(g, x));

/** log(1 + eˣ), without overflow. */
export const softplus: UnaryOp = unary("softplus", Op.Softplus, (g, x) => mul(g, sigmoid(x)));

/** 1 / (1 + e⁻ˣ), without overflow. */
export const sigmoid: UnaryOp = unary("sigmoid", Op.Sigmoid, (g, _, s) => mul(g, mul(s, sub(1, s))));

/** The hyperbolic tangent. */
export const tanh: UnaryOp = unary("tanh", Op.Tanh, (g, _, t) => mul(g, sub(1, square(t))));
