import { Presets, SingleBar } from "cli-progress";

export interface Progress {
  fraction: number;
  loss?: number;
  gap?: number;
}

const STEPS = 1000;
const LOG_INTERVAL_MS = 5000;

function describe({ loss, gap }: Progress): string {
  const parts = [];
  if (loss !== undefined) parts.push(`loss ${loss.toPrecision(4)}`);
  if (gap !== undefined) parts.push(`gap ${gap.toExponential(1)}`);
  return parts.join("  ");
}

/** Shows a bar while `job` runs, and returns its result. In a log, the bar is a new line every five seconds. */
export function withProgress<Result>(label: string, job: (onProgress: (progress: Progress) => void) => Result): Result {
  const bar = new SingleBar(
    {
      format: "{label} {bar} {percentage}%  {duration_formatted}  {detail}",
      barsize: 24,
      stream: process.stdout,
      noTTYOutput: true,
      linewrap: true,
    },
    Presets.shades_classic,
  );
  bar.start(STEPS, 0, { label: label.padEnd(28), detail: "" });
  let loggedAt = Date.now();
  const onProgress = (progress: Progress): void => {
    bar.update(Math.floor(STEPS * progress.fraction), { detail: describe(progress) });
    // Into a log, the bar draws itself only on a timer, and no timer fires during a job.
    if (Date.now() - loggedAt < LOG_INTERVAL_MS) return;
    loggedAt = Date.now();
    bar.render();
  };
  try {
    const result = job(onProgress);
    bar.update(STEPS);
    return result;
  } finally {
    bar.stop();
  }
}
