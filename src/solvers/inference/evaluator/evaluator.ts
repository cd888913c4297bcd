import { Op } from "../../../tensor/assembly/codes.js";
import { copyInto, mapInto } from "../../../tensor/compute/elementwise.js";
import { multiplyInto, transposed } from "../../../tensor/compute/matmul.js";
import { allocate, type Workspace } from "../../../tensor/memory/arena.js";
import { type Tensor, view } from "../../../tensor/tensor.js";
import { Block, sizeDot } from "../../linalg/block.js";
import { type Activation, type Layer, parametersOf } from "../network.js";
import { type ConvexFunction, type Cut, VALUE_ROUNDING } from "../search/search.js";

const { abs, log, log1p } = Math;
const INFINITY = Number.POSITIVE_INFINITY;

const BY_PART = ["pre", "post", "slope", "adjoint", "multiplier", "shift", "mask", "rate", "passed"] as const;
const BY_UNIT = [...BY_PART, "bias"] as const;
const BY_INPUT = ["input", "gradient", "gradientTerms", "ones", "ownLinear"] as const;
type Name = (typeof BY_UNIT)[number] | (typeof BY_INPUT)[number] | "direct" | "directSize" | "between";

export type Matrices = Omit<Layer, "b">;

/**
 * A convex function in layers, z ← g(a) for the pre-activations a, at one point at a time. Units are numbered through
 * all layers, and the last is the linear output. Weights are stored by source, so that a pass skips units that are off.
 *
 * Each slope θ between `negativeSlope` and 1 has a line under g. Any choice of them gives a plane under the function.
 */
export class LayeredNetwork implements ConvexFunction {
  readonly negativeSlope: number;
  /** Softplus's β. Set to Infinity, it gives the ReLU network of the same weights, which lies under the smooth one. */
  sharpness: number;
  readonly inputs: number;
  /** The number of the output unit, which is also the count of hidden units. */
  readonly output: number;
  /** The number of each layer's first unit. */
  readonly starts: number[] = [0];
  /**
   * By unit: `pre` is a, `post` is z, `slope` is θ, `adjoint` is the output's derivative by z, and `multiplier` by a.
   * `direct` is Wy of all layers as [inputs, units]. `shift` and `mask` steer `backward`; `rate` serves `propagate`.
   */
  readonly vectors: Record<Name, Float64Array>;
  private readonly block: Block<Name>;
  /** Each layer's part of the vectors, and the Wz that leaves it as [its units, the next layer's]. */
  private readonly parts: Record<(typeof BY_PART)[number] | "onward", Float64Array>[] = [];

  /** The weights are copied. The biases are zeros until they are written into `vectors.bias`. */
  constructor(layers: readonly Matrices[], activation: Activation, workspace: Workspace) {
    const { starts } = this;
    ({ negativeSlope: this.negativeSlope, sharpness: this.sharpness } = parametersOf(activation));
    for (const { Wy } of layers) starts.push(starts[starts.length - 1] + Wy.shape[0]);
    const units = starts[layers.length];
    this.inputs = layers[0].Wy.shape[1];
    this.output = units - 1;
    const between = layers.reduce((total, { Wz }) => total + (Wz?.size ?? 0), 0);
    const lengths = { between, direct: this.inputs * units, directSize: this.inputs * units } as Record<Name, number>;
    for (const name of BY_UNIT) lengths[name] = units;
    for (const name of BY_INPUT) lengths[name] = this.inputs;
    this.block = new Block(workspace, lengths);
    const vectors = this.block.vectors;
    this.vectors = vectors;
    for (let layer = 0, used = 0; layer < layers.length; layer++) {
      const onward = vectors.between.subarray(used, used + (layers[layer + 1]?.Wz?.size ?? 0));
      const part = { onward } as (typeof this.parts)[number];
      for (const name of BY_PART) part[name] = vectors[name].subarray(starts[layer], starts[layer + 1]);
      used += onward.length;
      this.parts.push(part);
    }
    vectors.ones.fill(1);
    vectors.multiplier[this.output] = 1;
    this.load(layers);
  }

  /** The Wz that leaves a hidden layer, transposed and in place. */
  onward(layer: number): Tensor {
    const { parts } = this;
    return this.block.matrix(parts[layer].onward, parts[layer].pre.length, parts[layer + 1].pre.length);
  }

  private load(layers: readonly Matrices[]): void {
    const { block, inputs, output, starts } = this;
    const { direct, directSize, ownLinear } = this.vectors;
    for (const [layer, { Wz, Wy }] of layers.entries()) {
      copyInto(block.matrix(direct.subarray(starts[layer]), inputs, Wy.shape[0], output + 1), transposed(Wy));
      if (Wz) copyInto(this.onward(layer - 1), transposed(Wz));
    }
    mapInto(block.matrix(directSize, inputs, output + 1), Op.Abs, block.matrix(direct, inputs, output + 1));
    for (let i = 0; i < inputs; i++) ownLinear[i] = direct[i * (output + 1) + output];
  }

  /** Makes the function f(y) + linear·y, in the place of any earlier linear term. */
  setLinear(linear: Float64Array): void {
    const { direct, directSize, ownLinear } = this.vectors;
    for (let i = 0; i < this.inputs; i++) {
      const at = i * (this.output + 1) + this.output;
      direct[at] = ownLinear[i] + linear[i];
      directSize[at] = abs(ownLinear[i]) + abs(linear[i]);
    }
  }

  get isSmooth(): boolean {
    return this.sharpness < INFINITY;
  }

  /** Fills `post` and `slope` from `pre`. */
  private activate(pre: Float64Array, post: Float64Array, slope: Float64Array): void {
    const { block, negativeSlope, sharpness } = this;
    if (this.isSmooth) {
      block.map(post, Op.Mul, pre, sharpness);
      block.map(slope, Op.Sigmoid, post);
      block.map(post, Op.Softplus, post);
      block.map(post, Op.Div, post, sharpness);
    } else {
      block.map(slope, Op.Sign, pre);
      block.map(slope, Op.Maximum, slope, negativeSlope);
      block.map(post, Op.Mul, slope, pre);
    }
  }

  /** How far the line of a hidden unit's `slope` lies under the activation at its `pre`: g(a) − θ·a + g*(θ). */
  private shortfall(unit: number): number {
    const { pre, post, slope } = this.vectors;
    const theta = slope[unit];
    const entropy = theta > 0 && theta < 1 ? -theta * log(theta) - (1 - theta) * log1p(-theta) : 0;
    return post[unit] - theta * pre[unit] - entropy / this.sharpness;
  }

  /** The value at `y`. Without the biases it is the slope far out along the direction `y`. */
  forward(y: Float64Array, withBiases = true): number {
    const { block, parts } = this;
    const { input, pre, bias, direct } = this.vectors;
    input.set(y);
    if (withBiases) pre.set(bias);
    else pre.fill(0);
    block.combineRows(pre, direct, input);
    for (let layer = 0; layer + 1 < parts.length; layer++) {
      const part = parts[layer];
      this.activate(part.pre, part.post, part.slope);
      block.combineRows(parts[layer + 1].pre, part.onward, part.post);
    }
    return pre[this.output];
  }

  /** Fills `adjoint`, and `multiplier` = slope·adjoint − shift. A unit whose entry of `mask` is 0 gets no adjoint. */
  backward(mask: "mask" | "slope"): void {
    const { block, parts } = this;
    for (let layer = parts.length - 2; layer >= 0; layer--) {
      const { adjoint, multiplier, slope, shift, onward } = parts[layer];
      block.dotRows(adjoint, onward, parts[layer + 1].multiplier, parts[layer][mask]);
      block.map(multiplier, Op.Mul, slope, adjoint);
      block.addScaled(multiplier, -1, shift);
    }
  }

  /** The output's derivative by the inputs, under the present multipliers. */
  gradient(): Float64Array {
    const { gradient, direct, multiplier, ones } = this.vectors;
    this.block.dotRows(gradient, direct, multiplier, ones);
    return gradient;
  }

  /** The sizes of the terms that make up the gradient and the value, under the present multipliers. */
  terms(): Pick<Cut, "valueTerms" | "slopeTerms"> {
    const { gradientTerms, directSize, multiplier, ones, bias, input, pre } = this.vectors;
    this.block.dotRows(gradientTerms, directSize, multiplier, ones);
    const valueTerms = abs(pre[this.output]) + sizeDot(multiplier, bias) + sizeDot(gradientTerms, input);
    return { valueTerms, slopeTerms: gradientTerms };
  }

  cutAt(y: Float64Array): Cut {
    return this.tangent(this.forward(y));
  }

  cutBelow(y: Float64Array, ceiling: number): Cut | undefined {
    const value = this.forward(y);
    return value <= ceiling ? this.tangent(value) : undefined;
  }

  /**
   * After `forward`, switches on each unit whose sign is lost in the rounding of its terms. That changes a cut only by
   * rounding, and makes `terms` count the unit.
   */
  switchOnDoubtful(): void {
    const { block, output, sharpness } = this;
    const { rate: sizes, gradient: inputSizes, bias, input, directSize, pre, slope } = this.vectors;
    block.map(sizes, Op.Abs, bias);
    block.map(inputSizes, Op.Abs, input);
    block.combineRows(sizes, directSize, inputSizes);
    const bend = 1 / sharpness;
    for (let j = 0; j < output; j++) if (VALUE_ROUNDING * sizes[j] > abs(pre[j]) + bend) slope[j] = 1;
  }

  private tangent(value: number): Cut {
    this.switchOnDoubtful();
    this.backward("slope");
    const { valueTerms, slopeTerms } = this.terms();
    return { point: this.vectors.input, value, drop: 0, slope: this.gradient(), valueTerms, slopeTerms };
  }

  /**
   * After `forward`, the plane that comes of replacing each activation by the line of the given slope under it. It lies
   * under the function everywhere since Wz ≥ 0, and at this point by Σ adjoint·shortfall.
   */
  cutBySlopes(slopes: Float64Array, terms: Pick<Cut, "valueTerms" | "slopeTerms">): Cut {
    const { slope, mask, adjoint, input, pre } = this.vectors;
    slope.set(slopes);
    mask.fill(1);
    this.backward("mask");
    let drop = 0;
    for (let j = 0; j < this.output; j++) drop += adjoint[j] * this.shortfall(j);
    return { point: input, value: pre[this.output], drop, slope: this.gradient(), ...terms };
  }

  /** Adds to `rate` what each layer from `first` on passes to the next under the present slopes, and returns it. */
  private propagate(first: number): Float64Array {
    const { block, parts } = this;
    for (let layer = first; layer + 1 < parts.length; layer++) {
      const { passed, slope, rate, onward } = parts[layer];
      block.map(passed, Op.Mul, slope, rate);
      block.combineRows(parts[layer + 1].rate, onward, passed);
    }
    return this.vectors.rate;
  }

  /** The derivative of every pre-activation by every input, as [inputs, units] from `allocate`. */
  jacobian(): Tensor {
    const { block, inputs, parts, starts } = this;
    const direct = block.matrix(this.vectors.direct, inputs, this.output + 1);
    const rates = copyInto(allocate(direct.shape), direct);
    const ratesOf = (layer: number): Tensor =>
      view(rates, [inputs, parts[layer].pre.length], rates.stride, starts[layer]);
    for (let layer = 0; layer + 1 < parts.length; layer++) {
      const { slope } = parts[layer];
      const passed = allocate([inputs, slope.length]);
      mapInto(passed, Op.Mul, ratesOf(layer), block.matrix(slope, 1, slope.length));
      multiplyInto(ratesOf(layer + 1), passed, this.onward(layer), true);
    }
    return rates;
  }

  /** The derivative of every pre-activation along a direction; with "directSize", the size of its terms. */
  ratesAlong(direction: Float64Array, weights: "direct" | "directSize" = "direct"): Float64Array {
    const { rate, gradient: factors } = this.vectors;
    factors.set(direction);
    this.block.combineRows(rate.fill(0), this.vectors[weights], factors);
    return this.propagate(0);
  }

  /** The pre-activations at `y` if every unit kept its present slope. The next call of its kind overwrites them. */
  extendPiece(y: Float64Array): Float64Array {
    const { rate, bias, input, direct } = this.vectors;
    rate.set(bias);
    input.set(y);
    this.block.combineRows(rate, direct, input);
    return this.propagate(0);
  }

  /** The derivative of every pre-activation by the output z of one hidden unit. */
  ratesOfUnit(unit: number): Float64Array {
    const { parts, starts } = this;
    let layer = 0;
    while (starts[layer + 1] <= unit) layer++;
    const next = parts[layer + 1].rate;
    const row = (unit - starts[layer]) * next.length;
    this.vectors.rate.fill(0);
    next.set(parts[layer].onward.subarray(row, row + next.length));
    return this.propagate(layer + 1);
  }
}
