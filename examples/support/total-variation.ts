/** Denoising by total variation (Rudin, Osher and Fatemi, 1992), the classical convex regulariser. */

/** Enough for the error to settle to a hundredth of a decibel. */
const ITERATIONS = 100;

/**
 * The image within [0, 1] that minimises ½‖y − noisy‖² + weight·Σ‖∇y‖, by accelerated projected gradients on the dual
 * (Beck and Teboulle, 2009). The dual has a vector of length at most 1 for each pixel.
 */
export function denoiseByVariation(noisy: ArrayLike<number>, side: number, weight: number): Float64Array {
  const pixels = side * side;
  const y = new Float64Array(pixels);
  const [down, across, lastDown, lastAcross] = [0, 1, 2, 3].map(() => new Float64Array(pixels));
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    for (let i = 0; i < pixels; i++) {
      const divergence = down[i] - (i >= side ? down[i - side] : 0) + across[i] - (i > 0 ? across[i - 1] : 0);
      y[i] = Math.min(Math.max(noisy[i] + weight * divergence, 0), 1);
    }
    const momentum = iteration / (iteration + 3);
    for (let i = 0; i < pixels; i++) {
      const p = i + side < pixels ? down[i] + (y[i + side] - y[i]) / (8 * weight) : 0;
      const q = (i + 1) % side > 0 ? across[i] + (y[i + 1] - y[i]) / (8 * weight) : 0;
      const length = Math.max(Math.sqrt(p * p + q * q), 1);
      down[i] = p / length + momentum * (p / length - lastDown[i]);
      across[i] = q / length + momentum * (q / length - lastAcross[i]);
      lastDown[i] = p / length;
      lastAcross[i] = q / length;
    }
  }
  return y;
}
