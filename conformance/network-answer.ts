/** Checks `Icnn.minimize` on a ReLU network in exact arithmetic, since float64 cannot be trusted to evaluate a hard one. */
import { type Constraints, Icnn } from "convexnet";

type Layer = { Wz?: number[][]; Wy: number[][]; b: number[] };

/** `expected.y` is a point of the domain, so its value bounds the optimum from above. */
export interface HardNetwork {
  layers: Layer[];
  domain?: "simplex" | Constraints;
  expected?: { status: string; y?: number[] };
}

/** Every float64 from 2⁻²⁰⁰ up is a whole multiple of 2^−BITS. */
const BITS = 256;
const TOLERANCE = 1e-9;

const whole = (x: number): bigint => BigInt(Math.round(x * 2 ** BITS));
const exactDot = (weights: number[], values: bigint[]): bigint =>
  weights.reduce((total, weight, i) => total + whole(weight) * values[i], 0n) >> BigInt(BITS);

/** The value at `y`; or without biases, the slope far out along it. */
export function exactValue(layers: Layer[], y: ArrayLike<number>, withBiases = true): number {
  const inputs = Array.from(y, whole);
  let sums: bigint[] = [];
  for (const { Wz, Wy, b } of layers) {
    const z = sums.map((sum) => (sum > 0n ? sum : 0n));
    sums = b.map((bias, j) => whole(withBiases ? bias : 0) + exactDot(Wy[j], inputs) + exactDot(Wz?.[j] ?? [], z));
  }
  return Number(sums[0]) / 2 ** BITS;
}

export function hardNetworkFaults({ layers, domain, expected }: HardNetwork): string[] {
  const f = Icnn.fromWeights(layers);
  const { status, y, value, lowerBound, ray } = f.minimize({ domain });
  if (status !== (expected?.status ?? (ray ? "unbounded" : "optimal"))) return [`the status is ${status}`];
  if (ray) return exactValue(layers, ray, false) < 0 ? [] : ["the ray does not lead down"];
  const slack = TOLERANCE * Math.max(Math.abs(value), 1);
  const checks = {
    "the gap is open": value - lowerBound <= slack,
    "the value is not that of y": Math.abs(exactValue(layers, y) - value) <= slack,
    "float64 gives another value at y": Math.abs(f.value([y])[0] - value) <= slack,
    "the bound is above the value at y": lowerBound <= exactValue(layers, y) + slack / 1000,
    "the bound is above a known value": !expected?.y || lowerBound <= exactValue(layers, expected.y),
  };
  return Object.entries(checks).flatMap(([fault, holds]) => (holds ? [] : [fault]));
}
