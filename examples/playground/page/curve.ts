import { cleared, css, drawLine, inkOf, TEAL } from "./drawing.js";

/** Smaller values are drawn as this one, since the axis is logarithmic. */
const SMALLEST = 1e-7;

/** The values in order, between two rules at powers of ten. */
export function drawCurve(canvas: HTMLCanvasElement, values: number[]): void {
  const context = cleared(canvas);
  const [left, right, top, bottom] = [36, canvas.clientWidth - 4, 24, canvas.clientHeight - 8];
  inkOf(context);
  context.fillText(canvas.ariaLabel ?? "", 0, 9);
  if (values.length === 0) return;

  const logs = values.map((value) => Math.log10(Math.max(value, SMALLEST)));
  const high = Math.ceil(logs.reduce((a, b) => Math.max(a, b)));
  const low = Math.floor(logs.reduce((a, b) => Math.min(a, b), high - 1));
  const heightOf = (log: number): number => top + ((bottom - top) * (high - log)) / (high - low);
  for (const power of [high, low]) {
    context.fillText(power < -2 ? `1e${power}` : String(10 ** power), 0, heightOf(power));
    context.fillRect(left, heightOf(power), right - left, 0.25);
  }
  const places = logs.map((log, i) => [left + ((right - left) * i) / Math.max(logs.length - 1, 9), heightOf(log)]);
  drawLine(context, places, css(TEAL), 2);
}
