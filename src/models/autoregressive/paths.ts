/** Samples and forecasts, from a model's free-running paths. */
import type { Random } from "../../common/random.js";
import type { PathRequest, SequenceModel } from "./family.js";

const { floor, min } = Math;

/** The most entries, over all paths, that one call draws: 1 GiB. */
const MAX_ENTRIES = 2 ** 27;

export function checkPathSize(name: string, entries: number): number {
  if (entries <= MAX_ENTRIES) return entries;
  throw new RangeError(`${name} is ${entries}; expected at most ${MAX_ENTRIES}`);
}

/** The quantile of sorted values, interpolated between the two nearest. */
export function quantileOf(sorted: Float64Array, level: number): number {
  const rank = level * (sorted.length - 1);
  const below = floor(rank);
  return sorted[below] + (rank - below) * (sorted[min(below + 1, sorted.length - 1)] - sorted[below]);
}

/** `count` sequences of one length, row by row, that all begin with the prefix. */
export function sampleRows(
  model: SequenceModel,
  prefix: Float64Array,
  count: number,
  length: number,
  random: Random,
): Float64Array {
  const data = new Float64Array(count * length);
  for (let path = 0; path < count; path++) data.set(prefix, path * length);
  model.drawPaths({
    prefix,
    paths: count,
    steps: length - prefix.length,
    random,
    visit(path, step, value) {
      data[path * length + prefix.length + step] = value;
    },
  });
  return data;
}

/** Each step's mean, and its quantiles with one row a level. */
export function summarizePaths(
  model: SequenceModel,
  request: Omit<PathRequest, "visit">,
  levels: Float64Array,
): { mean: Float64Array; quantiles: Float64Array } {
  const { steps, paths } = request;
  const values = new Float64Array(checkPathSize("steps × options.paths", steps * paths));
  const mean = new Float64Array(steps);
  model.drawPaths({
    ...request,
    visit(path, step, value, conditionalMean) {
      values[step * paths + path] = value;
      // The same expectation as the values', without the last step's noise.
      mean[step] += conditionalMean / paths;
    },
  });
  const quantiles = new Float64Array(levels.length * steps);
  for (let step = 0; step < steps; step++) {
    const sorted = values.subarray(step * paths, (step + 1) * paths).sort();
    for (const [k, level] of levels.entries()) quantiles[k * steps + step] = quantileOf(sorted, level);
  }
  return { mean, quantiles };
}
