import type { Scene } from "../messages.js";
import { css, drawDot, drawLine, inkOf, TEAL } from "./drawing.js";
import { Panel, startsAndStops } from "./panel.js";

/** The entries that are shown, the forecast ones included. */
const SHOWN = 72;
const MARGIN = 24;

function paint(context: CanvasRenderingContext2D, size: number, { outlook }: Scene): void {
  if (outlook === undefined) return;
  const { mean, band } = outlook;
  const series = outlook.series.slice(-SHOWN);
  const origin = SHOWN - mean.length;
  const all = [...series, ...band.flat()];
  const [least, most, span] = [Math.min(...all), Math.max(...all), size - 2 * MARGIN];
  const places = (values: number[], first: number): number[][] =>
    values.map((value, i) => [
      MARGIN + (span * (first + i)) / (SHOWN - 1),
      MARGIN + (span * (most - value)) / (most - least),
    ]);

  const ink = inkOf(context);
  context.fillText(most.toFixed(0), 6, MARGIN);
  context.fillText(least.toFixed(0), 6, size - MARGIN + 10);
  context.fillText("months →", size - 66, size - 10);
  drawLine(context, [...places(band[0], origin), ...places(band[1], origin).reverse()], "transparent", 1);
  context.fillStyle = css(TEAL, 0.25);
  context.fill();
  drawLine(context, places(series.slice(0, origin), 0), ink, 1.5);
  drawLine(context, places([series[origin - 1], ...mean], origin - 1), css(TEAL), 2);
  for (const place of places(series.slice(origin), origin)) drawDot(context, place, 2.8, ink);
}

export function setUpForecast(): void {
  const panel = new Panel("forecast", paint);
  let seed = 0;
  const start = (): void => panel.start({ name: "forecast", seed: seed++ });
  startsAndStops(document.getElementById("predict") as HTMLElement, [panel], start);
  start();
}
