/** Fits the autoregressive model to digits, unless it has been fitted with this window, and samples from it. */
import { ConvexAutoregressive, type FitProgress } from "convexnet";
import type { Picture, Update, WindowName } from "../messages.js";

const SIDE = 28;
const PIXELS = SIDE * SIDE;
/** The sheet has this many images each way: one row of real digits, then samples. */
const IMAGES = 5;
const GUTTER = 2;
const LOAD_MS = 60_000;
/** Few gates and few epochs, so that a phone is done in seconds. */
const OPTIONS = {
  positions: { window: { width: SIDE, size: 40 }, positions: true, gates: 64, epochs: 3, tolerance: 1e-3 },
  previous: { window: 10, gates: 16, beta: 1e-5 },
} as const;
const CAPTIONS = {
  positions: "The pale row is real. Each place has weights of its own and reads every earlier pixel.",
  previous: "The pale row is real. The samples are dashes, since 10 pixels do not reach the row above.",
};

let fitted: { window: WindowName; model: ConvexAutoregressive } | undefined;

/** One row of 0 and 1 a digit. The file has eight pixels a byte. */
async function fetchDigits(): Promise<Uint8Array[]> {
  const response = await fetch("digits.bin", { signal: AbortSignal.timeout(LOAD_MS) }).catch(() => undefined);
  const bytes = new Uint8Array(response?.ok ? await response.arrayBuffer() : new ArrayBuffer());
  if (bytes.length === 0 || bytes.length % (PIXELS / 8) !== 0)
    throw new Error("The digits could not be loaded. Try again.");
  const pixels = new Uint8Array(8 * bytes.length).map((_, i) => (bytes[i >> 3] >> (i & 7)) & 1);
  return Array.from({ length: pixels.length / PIXELS }, (_, i) => pixels.subarray(i * PIXELS, (i + 1) * PIXELS));
}

/** Real digits are paler than samples, and each image has a faint ground. */
function sheet(real: ArrayLike<number>[], samples: ArrayLike<number>[]): Picture {
  const cell = SIDE + GUTTER;
  const side = IMAGES * cell + GUTTER;
  const values = new Float32Array(side * side);
  for (const [i, image] of [...real, ...samples].entries()) {
    const corner = (GUTTER + Math.floor(i / IMAGES) * cell) * side + GUTTER + (i % IMAGES) * cell;
    const ink = i < real.length ? 0.45 : 1;
    for (let k = 0; k < PIXELS; k++) values[corner + Math.floor(k / SIDE) * side + (k % SIDE)] = image[k] ? ink : 0.07;
  }
  return { side, values };
}

/** Reports the mean loss of each fiftieth of the fit. */
function progressReporter(count: number, report: (update: Update) => void): (progress: FitProgress) => void {
  let [shown, total, steps] = [0, 0, 0];
  return ({ fraction, loss, gap }) => {
    // The convex stage with positions reports the sum over the places that it has solved, which is no loss to plot.
    const isOnBatch = gap === undefined;
    total += loss;
    steps++;
    const percent = 2 * Math.floor(50 * fraction);
    if (percent === shown) return;
    report({ text: `Learning from ${count} digits: ${percent}%`, measure: isOnBatch ? total / steps : undefined });
    [shown, total, steps] = [percent, 0, 0];
  };
}

export async function* sampleDigits(
  { window, seed }: { window: WindowName; seed: number },
  signal: AbortSignal,
  report: (update: Update) => void,
): AsyncIterable<Update> {
  const digits = await fetchDigits();
  const real = digits.slice(0, IMAGES);
  if (fitted?.window !== window) {
    yield { scene: { picture: sheet(real, []) } };
    const onProgress = progressReporter(digits.length, report);
    fitted = {
      window,
      model: await new ConvexAutoregressive(OPTIONS[window]).fitAsync(digits, { signal, onProgress }),
    };
  }
  const samples = fitted.model.sample({ count: IMAGES * (IMAGES - 1), length: PIXELS, seed });
  yield { scene: { picture: sheet(real, samples.toArray<number[][]>()) }, text: CAPTIONS[window] };
}
