/** Makes a monthly series with a trend, a season and noise, and forecasts its last two years from those before. */
import { ConvexAutoregressive, randn } from "convexnet";
import type { Update } from "../messages.js";

const [HISTORY, STEPS] = [96, 24];

export async function* forecastSeries(seed: number, signal: AbortSignal): AsyncIterable<Update> {
  const noise = randn([HISTORY + STEPS, 2], { seed });
  let level = 100;
  const series = Array.from({ length: HISTORY + STEPS }, (_, month) => {
    level *= 1.005 + 0.008 * noise.get(month, 0);
    const angle = (Math.PI * month) / 6;
    return level * (1 + 0.15 * Math.sin(angle + seed) + 0.06 * Math.cos(2 * angle) + 0.03 * noise.get(month, 1));
  });
  const history = series.slice(0, HISTORY);
  const model = await new ConvexAutoregressive({ loss: "squared" }).fitAsync([history], { signal });
  const { mean, quantiles } = model.forecast(history, STEPS);
  const band = quantiles.toArray<number[][]>();
  const inside = series.slice(HISTORY).filter((value, step) => value >= band[0][step] && value <= band[1][step]).length;
  yield {
    scene: { outlook: { series, mean: [...mean], band } },
    text: `The 80% band holds ${inside} of the ${STEPS} later values.`,
  };
}
