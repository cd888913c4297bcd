/** Drawing on the page's canvases. Colours are translucent, so that they suit a light page and a dark one. */
import type { Picture } from "../messages.js";

export const BLUE = [37, 99, 235];
export const ORANGE = [234, 88, 12];
export const TEAL = [13, 148, 136];

export function css(color: number[], opacity = 1): string {
  return `rgb(${color.join(" ")} / ${opacity})`;
}

/** An empty canvas as sharp as the screen, in units of CSS pixels. */
export function cleared(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** Fills the canvas. `color` gives red, green, blue and opacity, each from 0 to 255, for a value. */
export function drawPicture(
  context: CanvasRenderingContext2D,
  size: number,
  picture: Picture | undefined,
  color: (value: number) => number[],
): void {
  if (picture === undefined) return;
  const image = new ImageData(picture.side, picture.side);
  for (const [i, value] of picture.values.entries()) image.data.set(color(value), 4 * i);
  const source = new OffscreenCanvas(picture.side, picture.side);
  source.getContext("2d")?.putImageData(image, 0, 0);
  context.drawImage(source, 0, 0, size, size);
}

export function drawDot(context: CanvasRenderingContext2D, [x, y]: number[], radius: number, fill: string): void {
  context.fillStyle = fill;
  context.strokeStyle = "white";
  context.lineWidth = radius / 3.5;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
  context.stroke();
}

export function drawLine(
  context: CanvasRenderingContext2D,
  places: number[][],
  stroke: string,
  width: number,
  dashes: number[] = [],
): void {
  Object.assign(context, { strokeStyle: stroke, lineWidth: width, lineJoin: "round" });
  context.setLineDash(dashes);
  context.beginPath();
  for (const [x, y] of places) context.lineTo(x, y);
  context.stroke();
  context.setLineDash([]);
}

/** The canvas's own colour of text, with the context set up to write in it. */
export function inkOf(context: CanvasRenderingContext2D): string {
  const { color, fontFamily } = getComputedStyle(context.canvas);
  Object.assign(context, { font: `11px ${fontFamily}`, textBaseline: "middle", fillStyle: color });
  return color;
}
