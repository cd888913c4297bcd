import { randn } from "convexnet";
import type { Points } from "../messages.js";

const { cos, sin, PI } = Math;
const COUNT = 120;

/** Points of alternate labels, scattered about `place`, whose `t` runs from 0 to 1. */
function scatter(spread: number, place: (label: number, t: number) => number[]): Points {
  const noise = randn([COUNT, 2]);
  const labels = Array.from({ length: COUNT }, (_, i) => i % 2);
  const X = labels.map((label, i) => place(label, i / COUNT).map((value, axis) => value + spread * noise.get(i, axis)));
  return { X, labels };
}

export const PRESETS: Record<string, () => Points> = {
  moons: () =>
    scatter(0.055, (label, t) => [0.52 * cos(PI * t) - 0.26, 0.66 * sin(PI * t) - 0.16].map((v) => (label ? -v : v))),
  circles: () => scatter(0.055, (label, t) => [cos(2 * PI * t), sin(2 * PI * t)].map((v) => v * (label ? 0.3 : 0.74))),
  quadrants: () => scatter(0.16, (label, t) => [0.45, label ? 0.45 : -0.45].map((v) => (t < 0.5 ? v : -v))),
  empty: () => ({ X: [], labels: [] }),
};
