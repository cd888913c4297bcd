/** Runs one job at a time, off the page's thread. */
import { fitIcnn, fitRelu } from "./fit-points.js";
import type { Job, Order, Report, Update } from "./messages.js";
import { sampleDigits } from "./sample-digits.js";

/** The pause after each picture, which lets the eye follow a fit and the worker hear the next order. */
const PAUSE_MS = 90;

async function run(job: Job, signal: AbortSignal, report: (update: Update) => void): Promise<void> {
  const updates =
    job.name === "digits" ? sampleDigits(job, signal, report) : (job.name === "icnn" ? fitIcnn : fitRelu)(job, signal);
  for await (const update of updates) {
    report(update);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    signal.throwIfAborted();
  }
}

let controller: AbortController | undefined;

addEventListener("message", ({ data: { id, job } }: MessageEvent<Order>) => {
  controller?.abort();
  if (job === undefined) return;
  controller = new AbortController();
  const report = (update: Update): void => postMessage({ id, ...update } satisfies Report);
  run(job, controller.signal, report).then(
    () => report({ state: "done" }),
    (error: Error) => report({ state: "failed", text: error.message }),
  );
});
