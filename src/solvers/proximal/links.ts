/** The functions that turn outputs into probabilities, on plain numbers. */

const { abs, exp, log1p, max } = Math;

export function sigmoid(x: number): number {
  return 1 / (1 + exp(-x));
}

export function softplus(x: number): number {
  return max(x, 0) + log1p(exp(-abs(x)));
}
