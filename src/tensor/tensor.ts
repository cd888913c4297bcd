import { badNumber, checkCount } from "../common/errors.js";
import { formatShape, rowMajorStride, type Shape, sizeOf } from "./shape.js";
import { tracing } from "./tracing.js";

/** Numbers nested to any depth. */
export type NestedArray = number | NestedArray[];

/**
 * An n-dimensional array of float64 numbers in ndarray's layout: entry `(i, j, …)` is
 * `data[offset + i·stride[0] + j·stride[1] + …]`. Views share `data` with the tensor that they come from.
 */
export class Tensor {
  /** The storage. */
  declare readonly data: Float64Array;
  /** The length of each axis. */
  declare readonly shape: readonly number[];
  /** The step in `data` along each axis. */
  declare readonly stride: readonly number[];
  /** The index in `data` of the first entry. */
  declare readonly offset: number;
  /** The number of entries. */
  declare readonly size: number;
  /** @internal The index of `data[0]` in the kernels' heap, or -1 for an ordinary array. */
  declare readonly address: number;
  /** @internal One bit for each gradient in progress that depends on this tensor. */
  declare traces: number;
  /** @internal This tensor's place on the tape, while `traces` is not zero. */
  declare slot: number;

  /** @internal Trusts its arguments and shares `data`. */
  constructor(data: Float64Array, shape: Shape, stride: Shape = rowMajorStride(shape), offset = 0, address = -1) {
    this.data = data;
    this.shape = shape;
    this.stride = stride;
    this.offset = offset;
    this.size = sizeOf(shape);
    this.address = address;
    this.traces = 0;
    this.slot = 0;
  }

  /** @internal Whether a gradient that is being recorded depends on this tensor. */
  isTraced(): boolean {
    return (this.traces & tracing.recording) !== 0;
  }

  /** @internal For a call that reads the numbers, and so would cut them off from their gradient without a word. */
  refuseTraced(name: string): void {
    if (!this.isTraced()) return;
    const expected = "a constant, since no gradient passes through this argument. Use ops, or pass stopGradient(x)";
    throw new TypeError(`${name} is being differentiated; expected ${expected}`);
  }

  /** The entry at one index an axis. */
  get(...indices: number[]): number {
    checkCount("the list of indices", indices.length, this.shape.length, "value");
    let position = this.offset;
    for (let axis = 0; axis < indices.length; axis++) {
      const index = indices[axis];
      if (!Number.isInteger(index) || index < 0 || index >= this.shape[axis]) {
        throw badNumber(`index ${axis}`, index, `a whole number from 0 to ${this.shape[axis] - 1}`);
      }
      position += index * this.stride[axis];
    }
    return this.data[position];
  }

  /** The value of a tensor that has one entry. */
  item(): number {
    if (this.size !== 1)
      throw new RangeError(`item: the tensor has shape ${formatShape(this.shape)}; expected one entry`);
    return this.data[this.offset];
  }

  /** The entries as nested arrays, or a number if there is no axis. Name the type if you know it: `toArray<number[][]>()`. */
  toArray<Result extends NestedArray = NestedArray>(): Result {
    const { data, shape, stride } = this;
    const nest = (axis: number, position: number): NestedArray => {
      if (axis === shape.length) return data[position];
      const items: NestedArray[] = [];
      for (let i = 0; i < shape[axis]; i++) items.push(nest(axis + 1, position + i * stride[axis]));
      return items;
    };
    return nest(0, this.offset) as Result;
  }
}

/** @internal Another layout over the same storage. */
export function view(source: Tensor, shape: Shape, stride?: Shape, offset = source.offset): Tensor {
  return new Tensor(source.data, shape, stride, offset, source.address);
}

/** @internal Whether the entries lie side by side in row-major order. */
export function isContiguous({ shape, stride }: Tensor): boolean {
  for (let axis = shape.length - 1, step = 1; axis >= 0; axis--) {
    if (stride[axis] !== step && shape[axis] !== 1) return false;
    step *= shape[axis];
  }
  return true;
}
