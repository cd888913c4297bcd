/**
 * A learnt convex regulariser. A noisy digit x is restored as the minimiser of ½‖y − x‖² + f(y) within [0, 1], and the
 * convolutional network f is trained through that minimiser. `npm run example -- denoise [steps]`
 */
import {
  adam,
  add,
  div,
  exp,
  Icnn,
  mean,
  mul,
  neg,
  ones,
  randn,
  reshape,
  square,
  sub,
  type Tensor,
  tensor,
  valueAndGrad,
  zeros,
} from "convexnet";
import { saveDigitGrid } from "./support/digit-grid.js";
import { loadMnist, PIXELS, SIDE } from "./support/mnist.js";
import { withProgress } from "./support/progress.js";
import { denoiseByVariation } from "./support/total-variation.js";

const [NOISE, FIRST, SECOND, BATCH, STEPS, TESTED] = [0.4, 16, 8, 6, 600, 100];
const domain = { lower: 0, upper: 1 };

/** Each is in units that suit one step size. Those that must be positive are logarithms. */
const weights = {
  filters: mul(randn([FIRST, 1, 5, 5], { seed: 1 }), 0.5),
  firstBias: zeros([FIRST]),
  mixing: randn([SECOND, FIRST, 3, 3], { seed: 2 }),
  direct: zeros([SECOND, 1, 3, 3]),
  secondBias: zeros([SECOND]),
  strength: zeros([SECOND, 1]),
  /** The price of ink at each pixel. */
  prices: zeros([1, PIXELS]),
};

/** f(y) + ½‖y‖². With the linear term −x·y, that is the objective but for a constant. */
function regulariser(at: typeof weights): Icnn {
  const strengths = mul(div(exp(at.strength), SECOND), ones([1, PIXELS]));
  const layers = [
    { Wy: mul(at.filters, 0.25), b: mul(at.firstBias, 0.5), padding: 2 },
    { Wz: div(exp(at.mixing), 9 * FIRST), Wy: mul(at.direct, 0.1), b: mul(at.secondBias, 0.5), padding: 1 },
    { Wz: reshape(strengths, [1, SECOND * PIXELS]), Wy: mul(at.prices, 0.2) },
  ];
  return Icnn.fromWeights(layers, { image: [1, SIDE, SIDE], activation: { softplusBeta: 10 }, quadratic: 1 });
}

function loss(at: typeof weights, noisy: Tensor, clean: Tensor): Tensor {
  return mean(square(sub(regulariser(at).argmin(neg(noisy), { domain, tolerance: 1e-4 }), clean)));
}

function withNoise(bytes: Uint8Array, seed: number): { clean: Tensor; noisy: Tensor } {
  const clean = div(tensor(bytes, [bytes.length / PIXELS, PIXELS]), 255);
  return { clean, noisy: add(clean, mul(randn(clean.shape, { seed }), NOISE)) };
}

function train(steps: number, onProgress: (progress: { fraction: number; loss: number }) => void): Icnn {
  const { data } = loadMnist("train").images;
  const optimizer = adam(weights, { beta2: 0.99, epsilon: 1e-12 });
  for (let step = 0; step < steps; step++) {
    const first = ((step * BATCH) % 60_000) * PIXELS;
    const { clean, noisy } = withNoise(data.subarray(first, first + BATCH * PIXELS), step);
    const { value, grad } = valueAndGrad(loss)(weights, noisy, clean);
    optimizer.learningRate = 0.1 * (1 - step / steps);
    optimizer.step(grad);
    onProgress({ fraction: (step + 1) / steps, loss: value.item() });
  }
  return regulariser(weights);
}

export default function main([steps]: string[] = []): void {
  if (steps !== undefined && !/^[1-9]\d*$/.test(steps))
    throw new RangeError(`steps is "${steps}"; expected a whole number`);
  const f = withProgress("Training", (onProgress) => train(Number(steps ?? STEPS), onProgress));
  const test = withNoise(loadMnist("test", 0, TESTED).images.data, -1);
  const [clean, noisy] = [test.clean.toArray<number[][]>(), test.noisy.toArray<number[][]>()];
  const decibels = (images: Float64Array[]): number => -10 * Math.log10(mean(square(sub(images, test.clean))).item());

  const start = performance.now();
  const results = noisy.map((x) => f.minimize({ domain, linear: x.map((pixel) => -pixel) }, { tolerance: 1e-6 }));
  const milliseconds = (performance.now() - start) / TESTED;
  const learnt = results.map(({ y }) => y);
  // The rival's weight is tuned on the test digits themselves, which can only favour it.
  const [variation] = Array.from({ length: 11 }, (_, i) => 0.15 + 0.025 * i)
    .map((weight) => noisy.map((x) => denoiseByVariation(x, SIDE, weight)))
    .sort((a, b) => decibels(b) - decibels(a));

  const proven = results.filter(({ status }) => status === "optimal").length;
  console.log(`Peak signal-to-noise ratio on ${TESTED} test digits with noise of deviation ${NOISE}:`);
  console.log(`  total variation, at its best weight: ${decibels(variation).toFixed(2)} dB`);
  console.log(`  the learnt regulariser: ${decibels(learnt).toFixed(2)} dB`);
  console.log(`${proven} of ${TESTED} were proven optimal to 1e-6, in ${milliseconds.toFixed(0)} ms each.`);
  console.log("The picture's rows: clean, noisy, total variation, learnt.");
  saveDigitGrid(
    "denoise",
    [clean, noisy, variation, learnt].map((images) => images.slice(0, 12)),
  );
}
