/** Loops over stretches of Float64Arrays. They take offsets, so that hot callers make no views. */

const { abs, sqrt } = Math;

export function dotAt(a: Float64Array, aStart: number, b: Float64Array, bStart: number, count: number): number {
  let even = 0;
  let odd = 0;
  let i = 0;
  for (; i + 1 < count; i += 2) {
    even += a[aStart + i] * b[bStart + i];
    odd += a[aStart + i + 1] * b[bStart + i + 1];
  }
  return i < count ? even + odd + a[aStart + i] * b[bStart + i] : even + odd;
}

/** y ← y + scale·x. */
export function addScaledAt(
  y: Float64Array,
  yStart: number,
  scale: number,
  x: Float64Array,
  xStart: number,
  count: number,
): void {
  for (let i = 0; i < count; i++) y[yStart + i] += scale * x[xStart + i];
}

export function dot(a: Float64Array, b: Float64Array): number {
  return dotAt(a, 0, b, 0, a.length);
}

/** y ← y + scale·x. */
export function addScaled(y: Float64Array, scale: number, x: Float64Array): void {
  addScaledAt(y, 0, scale, x, 0, y.length);
}

export function normAt(a: Float64Array, start: number, count: number): number {
  return sqrt(dotAt(a, start, a, start, count));
}

export function norm(a: Float64Array): number {
  return normAt(a, 0, a.length);
}

/** a ← factor·a. */
export function scale(a: Float64Array, factor: number): void {
  for (let i = 0; i < a.length; i++) a[i] *= factor;
}

export function total(a: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i];
  return sum;
}

export function largestMagnitude(a: Float64Array): number {
  let largest = 0;
  for (let i = 0; i < a.length; i++) if (abs(a[i]) > largest) largest = abs(a[i]);
  return largest;
}
