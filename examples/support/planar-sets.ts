/** The three classification problems in the plane of Amos and Kolter's Figure 2. */
import { randn } from "convexnet";

/** Where a class lies, by a position from 0 to 1 along it. */
type Curve = (label: number, along: number) => [number, number];

const CURVES = {
  linear: (label, along) => [2 * along - 1 + 0.3 * label, 1 - 2 * along + 0.5 * label],
  moons(label, along) {
    const [x, y] = [Math.cos(Math.PI * along), Math.sin(Math.PI * along)];
    return label === 0 ? [x, y] : [1 - x, 0.5 - y];
  },
  circles(label, along) {
    const radius = label === 0 ? 1 : 0.45;
    return [radius * Math.cos(2 * Math.PI * along), radius * Math.sin(2 * Math.PI * along)];
  },
} satisfies Record<string, Curve>;

export type PlanarSet = keyof typeof CURVES;
export const PLANAR_SETS = Object.keys(CURVES) as PlanarSet[];

const NOISE = 0.08;

/** `count` noisy points, half of them in each of the classes 0 and 1. */
export function planarSet(name: PlanarSet, count: number, seed: number): { X: number[][]; labels: number[] } {
  const noise = randn([count, 2], { seed });
  const labels = Array.from({ length: count }, (_, i) => i % 2);
  const X = labels.map((label, i) => CURVES[name](label, i / count).map((at, axis) => at + NOISE * noise.get(i, axis)));
  return { X, labels };
}
