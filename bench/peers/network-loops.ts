/** What a user would write by hand for an input-convex network: loops over rows, and projected gradient descent. */
import type { Icnn } from "convexnet";

export interface PlainLayer {
  Wz?: number[][];
  Wy: number[][];
  b: number[];
}

function dot(a: number[], b: number[]): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** Each layer's outputs under ReLU; the last is linear. */
export function forward(layers: PlainLayer[], y: number[]): number[][] {
  const outputs: number[][] = [];
  for (const [index, { Wz, Wy, b }] of layers.entries()) {
    const floor = index === layers.length - 1 ? -Infinity : 0;
    outputs.push(b.map((bias, j) => Math.max(floor, bias + dot(Wy[j], y) + (Wz ? dot(Wz[j], outputs[index - 1]) : 0))));
  }
  return outputs;
}

export function backward(layers: PlainLayer[], y: number[]): number[] {
  const outputs = forward(layers, y);
  const gradient = y.map(() => 0);
  let adjoints = [1];
  for (let index = layers.length - 1; index >= 0; index--) {
    const { Wz, Wy } = layers[index];
    const below = outputs[index - 1]?.map(() => 0) ?? [];
    for (let j = 0; j < adjoints.length; j++) {
      if (adjoints[j] === 0) continue;
      for (let i = 0; i < y.length; i++) gradient[i] += adjoints[j] * Wy[j][i];
      if (Wz) for (let i = 0; i < below.length; i++) below[i] += adjoints[j] * Wz[j][i];
    }
    adjoints = below.map((adjoint, i) => (outputs[index - 1][i] > 0 ? adjoint : 0));
  }
  return gradient;
}

/**
 * Projected gradient steps of Barzilai and Borwein's length on [−1, 1]ⁿ, until the gradient proves the gap `tolerance`.
 */
export function projectedGradient(f: Icnn, tolerance: number): number {
  let y = new Float64Array(f.inputs);
  let slope = f.gradient([y]).data;
  for (let length = 1, left = 10_000; left > 0; left--) {
    if (slope.reduce((gap, entry, i) => gap + entry * y[i] + Math.abs(entry), 0) <= tolerance) break;
    const next = y.map((entry, i) => Math.min(Math.max(entry - length * slope[i], -1), 1));
    const nextSlope = f.gradient([next]).data;
    const move = Array.from(next, (entry, i) => entry - y[i]);
    const change = Array.from(nextSlope, (entry, i) => entry - slope[i]);
    length = dot(move, move) / dot(move, change);
    [y, slope] = [next, nextSlope];
  }
  return f.value([y])[0];
}
