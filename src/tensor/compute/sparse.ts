/** Products with a sparse matrix, on the kernels and threads. None is recorded for gradients. */
import { withRoom } from "../../common/key-index.js";
import { plainSparseKernels, type SparseKernels } from "../kernels/plain-sparse.js";
import { allocate, isInScope } from "../memory/arena.js";
import { isContiguous, Tensor } from "../tensor.js";
import { copyInto, filled } from "./elementwise.js";
import { type PartArguments, splitOrRunInPlace } from "./split.js";

/** An entry of a dense row that is fetched from afar takes as long as this many multiply-adds of a matrix product. */
const WORK_PER_ENTRY = 2;

/** Where the entries of a sparse matrix are: those of row i are in the columns `indices[starts[i] … starts[i + 1])`. */
export interface Pattern {
  rows: number;
  columns: number;
  starts: Tensor;
  indices: Tensor;
}

/** Collects a pattern row by row. It can be used again after `finish`. */
export class PatternBuilder {
  private starts = new Float64Array(64);
  private indices = new Float64Array(64);
  private rows = 0;
  private count = 0;

  /** Gives the present row an entry in this column. */
  add(column: number): void {
    this.indices = withRoom(this.indices, this.count + 1);
    this.indices[this.count++] = column;
  }

  /** Gives the present row an entry in each column j for which `bits[at − lags[j]]` is 1. */
  addBits(bits: Uint8Array, at: number, lags: Int32Array): void {
    this.indices = withRoom(this.indices, this.count + lags.length);
    const { indices } = this;
    let { count } = this;
    // Writing every column and keeping some has no branch to mispredict.
    for (let j = 0; j < lags.length; j++) {
      indices[count] = j;
      count += bits[at - lags[j]];
    }
    this.count = count;
  }

  endRow(): void {
    this.starts = withRoom(this.starts, ++this.rows + 1);
    this.starts[this.rows] = this.count;
  }

  /** The rows so far, in tensors from `allocate`. */
  finish(columns: number): Pattern {
    const { rows, count } = this;
    const take = (list: Float64Array, length: number): Tensor =>
      copyInto(allocate([length]), new Tensor(list, [length]));
    this.rows = 0;
    this.count = 0;
    return { rows, columns, starts: take(this.starts, rows + 1), indices: take(this.indices, count) };
  }
}

/** `x` in row-major order, and in the heap if there is a scope and the product reads enough to repay the copy. */
function placed(x: Tensor, reads: number): Tensor {
  const isWorthMoving = x.address < 0 && isInScope() && 4 * reads >= x.size;
  return isContiguous(x) && !isWorthMoving ? x : copyInto(allocate(x.shape), x);
}

/** Runs a sparse kernel on `count` independent outputs. */
function run<Name extends keyof SparseKernels>(
  name: Name,
  count: number,
  reads: number,
  { starts, indices }: Pattern,
  [out, a, b = a, values = a]: [out: Tensor, a: Tensor, b?: Tensor, values?: Tensor],
  argumentsOf: PartArguments<Name>,
): void {
  const plain = (): SparseKernels =>
    plainSparseKernels({
      starts: starts.data,
      indices: indices.data,
      values: values.data,
      out: out.data,
      a: a.data,
      b: b.data,
    });
  splitOrRunInPlace(name, count, WORK_PER_ENTRY * reads, [starts, indices, out, a, b, values], plain, argumentsOf);
}

/** Overwrites the row-major `out` with S·dense, or with out + S·dense. With no `values`, S holds ones. */
export function gatherInto(
  out: Tensor,
  S: Pattern,
  values: Tensor | undefined,
  dense: Tensor,
  accumulate = false,
): Tensor {
  const width = dense.shape[1];
  const reads = S.indices.size * width;
  const [W, factors] = [placed(dense, reads), values && placed(values, reads)];
  run("gatherRows", S.rows, reads, S, [out, W, W, factors], (first, length, at) => [
    length,
    width,
    at(S.starts) + first,
    at(S.indices),
    factors ? at(factors) : -1,
    at(out) + first * width,
    at(W),
    width,
    Number(accumulate),
  ]);
  return out;
}

/** Sᵀ·dense, from `allocate`. Threads share the columns, so that no two add to one entry. */
export function scatter(S: Pattern, values: Tensor | undefined, dense: Tensor): Tensor {
  const width = dense.shape[1];
  const reads = S.indices.size * width;
  const [G, factors] = [placed(dense, reads), values && placed(values, reads)];
  const out = filled([S.columns, width], 0);
  // Parts begin at multiples of eight outputs. With pairs of columns as outputs, those are the kernel's sixteen columns.
  run("scatterRows", Math.ceil(width / 2), reads, S, [out, G, G, factors], (first, pairs, at) => [
    S.rows,
    Math.min(2 * pairs, width - 2 * first),
    at(S.starts),
    at(S.indices),
    factors ? at(factors) : -1,
    at(out) + 2 * first,
    at(G) + 2 * first,
    width,
  ]);
  return out;
}

/** The entries of a·bᵀ that the pattern has, in its order, from `allocate`. */
export function sampleProduct(S: Pattern, a: Tensor, b: Tensor): Tensor {
  const width = a.shape[1];
  const reads = S.indices.size * width;
  const [A, B] = [placed(a, reads), placed(b, reads)];
  const out = allocate([S.indices.size]);
  run("dotRowPairs", S.rows, reads, S, [out, A, B], (first, length, at) => [
    length,
    width,
    at(S.starts) + first,
    at(S.indices),
    at(out),
    at(A) + first * width,
    at(B),
  ]);
  return out;
}
