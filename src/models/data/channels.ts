import type { ColumnStatistics } from "./statistics.js";

/**
 * The summary of images, in which each pixel has that of its whole channel. A filter reads every place alike, so the
 * places must share their units.
 */
export function byChannel(
  { rows, mean, deviation, lower, upper }: ColumnStatistics,
  channels: number,
): ColumnStatistics {
  const pixels = mean.length / channels;
  const pooled = (combine: (of: (values: Float64Array) => Float64Array, first: number) => number): Float64Array => {
    const result = new Float64Array(mean.length);
    for (let first = 0; first < mean.length; first += pixels) {
      result.fill(
        combine((values) => values.subarray(first, first + pixels), first),
        first,
        first + pixels,
      );
    }
    return result;
  };
  const center = pooled((of) => of(mean).reduce((running, value, j) => running + (value - running) / (j + 1), 0));
  const spreads = deviation.map((value, j) => Math.hypot(value, mean[j] - center[j]));
  return {
    rows,
    mean: center,
    deviation: pooled((of) => of(spreads).reduce((total, value) => Math.hypot(total, value), 0) / Math.sqrt(pixels)),
    lower: pooled((of) => of(lower).reduce((a, b) => Math.min(a, b))),
    upper: pooled((of) => of(upper).reduce((a, b) => Math.max(a, b))),
    density: new Float64Array(mean.length).fill(1),
  };
}
