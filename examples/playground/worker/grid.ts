import { type Tensor, tensor } from "convexnet";
import type { Picture } from "../messages.js";

/** A function of the square from −1 to 1, at the centres of a grid's cells. */
export function pictureOf(side: number, valuesAt: (places: Tensor) => Tensor): Picture {
  const ticks = Array.from({ length: side }, (_, i) => (2 * i + 1) / side - 1);
  const values = ticks.flatMap((y) => valuesAt(tensor(ticks.map((x) => [x, -y]))).toArray<number[]>()).flat();
  return { side, values: Float32Array.from(values) };
}
