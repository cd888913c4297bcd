/** The length of each axis. */
export type Shape = readonly number[];

/** The most entries that one tensor may hold: 16 GiB of them, and what a 32-bit index reaches. */
export const MAX_SIZE = 2 ** 31 - 1;

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis];
  return size;
}

export function rowMajorStride(shape: Shape): number[] {
  const stride = shape.slice();
  for (let axis = shape.length - 1, step = 1; axis >= 0; axis--) {
    stride[axis] = step;
    step *= shape[axis];
  }
  return stride;
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

export function formatShape(shape: Shape): string {
  return `[${shape.join(", ")}]`;
}

/** The shape that `a` and `b` broadcast to by NumPy's rule, if there is one. */
export function broadcastShape(a: Shape, b: Shape): Shape | undefined {
  if (b.length === 0 || sameShape(a, b)) return a;
  if (a.length < b.length) return broadcastShape(b, a);
  const shape = a.slice();
  for (let axis = a.length - b.length, other = 0; axis < a.length; axis++, other++) {
    if (shape[axis] === 1) shape[axis] = b[other];
    else if (b[other] !== 1 && b[other] !== shape[axis]) return undefined;
  }
  return shape;
}

/** The number of entries of a tensor that is about to be made. */
export function checkedSize(shape: Shape): number {
  const size = sizeOf(shape);
  if (size > MAX_SIZE) {
    throw new RangeError(`shape ${formatShape(shape)} has ${size} entries; expected at most ${MAX_SIZE}`);
  }
  return size;
}
