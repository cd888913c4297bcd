import type { ConvexAutoregressive } from "convexnet";
import { encode } from "fast-png";
import { PIXELS, SIDE } from "./mnist.js";
import { writeOutput } from "./output.js";

/** Rows of images, whose pixels run from 0 (paper) to 1 (ink). An empty row is a gap between groups. */
export type DigitGrid = readonly (readonly ArrayLike<number>[])[];

const ZOOM = 3;
const GUTTER = 4;
const GUTTER_GREY = 225;
const CELL = SIDE * ZOOM + GUTTER;

function drawDigit(digit: ArrayLike<number>, canvas: Uint8ClampedArray, corner: number, width: number): void {
  if (digit.length !== PIXELS) throw new RangeError(`a digit has ${digit.length} pixels; expected ${PIXELS}`);
  for (let y = 0; y < SIDE * ZOOM; y++) {
    for (let x = 0; x < SIDE * ZOOM; x++) {
      canvas[corner + y * width + x] = 255 * (1 - digit[Math.floor(y / ZOOM) * SIDE + Math.floor(x / ZOOM)]);
    }
  }
}

/** Writes out/NAME.png. */
export function saveDigitGrid(name: string, rows: DigitGrid): void {
  const tops = [GUTTER];
  for (const [i, row] of rows.entries()) tops.push(tops[i] + (row.length > 0 ? CELL : 4 * GUTTER));
  const width = GUTTER + CELL * Math.max(...rows.map((row) => row.length));
  const height = tops[rows.length];
  const data = new Uint8ClampedArray(width * height).fill(GUTTER_GREY);
  for (const [i, row] of rows.entries()) {
    for (const [j, digit] of row.entries()) drawDigit(digit, data, tops[i] * width + GUTTER + j * CELL, width);
  }
  writeOutput(`${name}.png`, encode({ width, height, data, channels: 1, depth: 8 }));
}

/** Three rows of free-running samples, then the given digits, and then each with its lower half sampled anew. */
export function sampledDigits(model: ConvexAutoregressive, digits: Uint8Array[]): DigitGrid {
  const samples = [1, 2, 3].map((seed) =>
    model.sample({ count: digits.length, length: PIXELS, seed }).toArray<number[][]>(),
  );
  const completed = digits.map(
    (digit, seed) => model.sample({ prefix: digit.subarray(0, PIXELS / 2), length: PIXELS, seed }).data,
  );
  return [...samples, [], digits, completed];
}
