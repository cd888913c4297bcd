/** Drawing on the page's canvases. Colours are translucent, so that they suit a light page and a dark one. */
import type { Picture, Points } from "./messages.js";

const BLUE = [37, 99, 235];
const ORANGE = [234, 88, 12];
const TEAL = [13, 148, 136];

export interface Paint {
  /** Red, green, blue and opacity, each from 0 to 255, for a picture's value. */
  color(value: number): number[];
  /** Points to draw over the picture. A picture without them keeps its square pixels. */
  points?: Points;
}

/** Blue at 0, clear at ½ and orange at 1. */
export function classColor(value: number): number[] {
  return [...(value < 0.5 ? BLUE : ORANGE), 130 * Math.abs(value - 0.5)];
}

export function inkColor(value: number): number[] {
  return [...TEAL, 255 * value];
}

/** An empty canvas as sharp as the screen, in units of CSS pixels. */
function cleared(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export function drawPicture(canvas: HTMLCanvasElement, picture: Picture | undefined, { color, points }: Paint): void {
  const context = cleared(canvas);
  const size = canvas.clientWidth;
  if (picture !== undefined) {
    const image = new ImageData(picture.side, picture.side);
    for (const [i, value] of picture.values.entries()) image.data.set(color(value), 4 * i);
    const source = new OffscreenCanvas(picture.side, picture.side);
    source.getContext("2d")?.putImageData(image, 0, 0);
    context.imageSmoothingEnabled = points !== undefined;
    context.drawImage(source, 0, 0, size, size);
  }
  if (points === undefined) return;
  context.strokeStyle = "white";
  context.lineWidth = 1.2;
  for (const [i, [x, y]] of points.X.entries()) {
    context.fillStyle = `rgb(${points.labels[i] ? ORANGE : BLUE})`;
    context.beginPath();
    context.arc((size * (1 + x)) / 2, (size * (1 - y)) / 2, 4.2, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
}

/** Smaller values are drawn as this one, since the axis is logarithmic. */
const SMALLEST = 1e-7;

/** The values in order, between two rules at powers of ten. */
export function drawCurve(canvas: HTMLCanvasElement, name: string, values: number[]): void {
  const context = cleared(canvas);
  const [left, right, top, bottom] = [36, canvas.clientWidth - 4, 24, canvas.clientHeight - 8];
  const { color, fontFamily } = getComputedStyle(canvas);
  context.font = `11px ${fontFamily}`;
  context.textBaseline = "middle";
  context.fillStyle = color;
  context.fillText(name, 0, 9);
  if (values.length === 0) return;

  const logs = values.map((value) => Math.log10(Math.max(value, SMALLEST)));
  const high = Math.ceil(logs.reduce((a, b) => Math.max(a, b)));
  const low = Math.floor(logs.reduce((a, b) => Math.min(a, b), high - 1));
  const heightOf = (log: number): number => top + ((bottom - top) * (high - log)) / (high - low);
  for (const power of [high, low]) {
    context.fillText(power < -2 ? `1e${power}` : String(10 ** power), 0, heightOf(power));
    context.fillRect(left, heightOf(power), right - left, 0.25);
  }
  context.strokeStyle = `rgb(${TEAL})`;
  context.lineWidth = 2;
  context.lineJoin = "round";
  for (const [i, log] of logs.entries()) {
    context.lineTo(left + ((right - left) * i) / Math.max(logs.length - 1, 9), heightOf(log));
  }
  context.stroke();
}
