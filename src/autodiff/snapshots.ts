/**
 * Copies of the constants that a backward pass will read. A caller may refill a tensor after an op has used it, and no
 * typed array can tell that it was written to. The copies never reach the caller, so each gradient reuses the storage
 * of the one before, which spares a training step the allocations.
 */
import { copyInto } from "../tensor/compute/elementwise.js";
import { Tensor } from "../tensor/tensor.js";

/** Up to this many entries, another copy costs less than the search for an earlier one. */
const SMALL = 64;

let buffers: Float64Array[] = [];
let used = 0;
/** Holds the buffers between gradients, until the garbage collector wants them. */
let spare: WeakRef<Float64Array[]> | undefined;
/** The latest copy of each array, so that a constant which a loop uses again and again is held once. */
const latest = new Map<Float64Array, Float64Array>();

function nextBuffer(length: number): Float64Array {
  if (used === 0) buffers = spare?.deref() ?? buffers;
  if (buffers[used]?.length !== length) buffers[used] = new Float64Array(length);
  return buffers[used++];
}

function areEqual(a: Float64Array, b: Float64Array): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

function copyOf(data: Float64Array): Float64Array {
  const earlier = data.length > SMALL ? latest.get(data) : undefined;
  if (earlier !== undefined && (earlier === data || areEqual(earlier, data))) return earlier;
  const copy = nextBuffer(data.length);
  copy.set(data);
  if (data.length > SMALL) latest.set(data, copy).set(copy, copy);
  return copy;
}

/** `x` as it is now. It lasts until `releaseSnapshots`. */
export function snapshot(x: Tensor): Tensor {
  const isSmallPart = x.data.length > 2 * x.size;
  if (isSmallPart) return copyInto(new Tensor(nextBuffer(x.size), x.shape), x);
  return new Tensor(copyOf(x.data), x.shape, x.stride, x.offset);
}

export function releaseSnapshots(): void {
  if (used === 0) return;
  buffers.length = used;
  if (spare?.deref() !== buffers) spare = new WeakRef(buffers);
  buffers = [];
  used = 0;
  if (latest.size > 0) latest.clear();
}
