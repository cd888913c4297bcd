/** Runs one job at a time, off the page's thread. */

import type { Job, Order, Report, Update } from "../messages.js";
import { fitCosts } from "./fit-costs.js";
import { fitIcnn, fitRelu } from "./fit-points.js";
import { forecastSeries } from "./forecast-series.js";
import { sampleDigits } from "./sample-digits.js";

/** The pause after each picture, which lets the eye follow a fit and the worker hear the next order. */
const PAUSE_MS = 90;

type Reporter = (update: Update) => void;

function updatesOf(job: Job, signal: AbortSignal, report: Reporter): AsyncIterable<Update> | Iterable<Update> {
  switch (job.name) {
    case "decision":
      return fitCosts(job.seed, signal);
    case "forecast":
      return forecastSeries(job.seed, signal);
    case "digits":
      return sampleDigits(job, signal, report);
    case "icnn":
      return fitIcnn(job, signal);
    case "relu":
      return fitRelu(job);
  }
}

async function run(job: Job, signal: AbortSignal, report: Reporter): Promise<void> {
  for await (const update of updatesOf(job, signal, report)) {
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
