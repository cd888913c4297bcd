/**
 * The optimal-transport map from a normal cloud to two moons. By Brenier's theorem it is the gradient of a convex
 * function, here of the conjugate of a network f: x goes to the minimiser of f(y) − x·y.
 */
import {
  adam,
  Icnn,
  mean,
  mul,
  neg,
  randn,
  softplus,
  sub,
  sum,
  type Tensor,
  tensor,
  valueAndGrad,
  zeros,
} from "convexnet";
import { type Series, saveCharts, scatterChart } from "./support/chart.js";
import { planarSet } from "./support/planar-sets.js";
import { withProgress } from "./support/progress.js";

const [UNITS, STEPS, BATCH] = [48, 1500, 128];

const source = (count: number, seed: number): Tensor => mul(randn([count, 2], { seed }), 0.5);
const target = (count: number, seed: number): Tensor => sub(tensor(planarSet("moons", count, seed).X), [0.5, 0.25]);

const weights = {
  first: { Wy: randn([UNITS, 2], { seed: 1 }), b: randn([UNITS], { seed: 2 }) },
  second: { Wz: sub(randn([UNITS, UNITS], { seed: 3 }), 4), Wy: randn([UNITS, 2], { seed: 4 }), b: zeros([UNITS]) },
  last: { Wz: sub(zeros([1, UNITS]), 4), Wy: zeros([1, 2]) },
};

/** The trained numbers are free; softplus makes each Wz positive. `quadratic` gives every x one minimiser. */
function potential({ first, second, last }: typeof weights): Icnn {
  const layers = [first, { ...second, Wz: softplus(second.Wz) }, { ...last, Wz: softplus(last.Wz) }];
  return Icnn.fromWeights(layers, { activation: { softplusBeta: 10 }, quadratic: 0.05 });
}

/** The semi-dual: the mean of f over the target, plus the mean of its conjugate over the source. */
function loss(at: typeof weights, X: Tensor, Y: Tensor): Tensor {
  const f = potential(at);
  const moved = f.argmin(neg(X));
  return sub(mean(f.apply(Y)), mean(sub(f.apply(moved), sum(mul(X, moved), 1))));
}

function train(onProgress: (progress: { fraction: number; loss: number }) => void): Icnn {
  const optimizer = adam(weights);
  for (let step = 1; step <= STEPS; step++) {
    const { value, grad } = valueAndGrad(loss)(weights, source(BATCH, 2 * step), target(BATCH, 2 * step + 1));
    optimizer.learningRate = 0.1 * (1 - step / (STEPS + 1));
    optimizer.step(grad);
    onProgress({ fraction: step / STEPS, loss: value.item() });
  }
  return potential(weights);
}

/** The mean distance from each point to the nearest of `others`. */
function meanDistance(points: number[][], others: number[][]): string {
  const nearest = points.map(([x, y]) => Math.min(...others.map(([u, v]) => Math.hypot(x - u, y - v))));
  return mean(nearest).item().toFixed(3);
}

export default function main(): void {
  const f = withProgress("Training", train);
  const X = source(600, -1);
  const [start, moved, goal, fresh] = [X, f.argmin(neg(X)), target(600, -2), target(600, -3)].map((points) =>
    points.toArray<number[][]>(),
  );
  console.log("Mean distance to the nearest point of the moons, and back, on fresh points:");
  for (const [name, points] of Object.entries({ "the cloud": start, "the moved cloud": moved, "other moons": fresh })) {
    console.log(`  ${name}: ${meanDistance(points, goal)}, ${meanDistance(goal, points)}`);
  }
  // Each point keeps the colour of the quadrant that it starts in.
  const quadrants = start.map(([x, y]) => (x > 0 ? 0 : 1) + (y > 0 ? 0 : 2));
  const byQuadrant = (points: number[][]): Series[] =>
    [0, 1, 2, 3].map((quadrant) => ({ points: points.filter((_, i) => quadrants[i] === quadrant) }));
  const axes = { x: { range: [-2, 2] }, y: { range: [-2, 2] } } as const;
  saveCharts("optimal-transport", [
    scatterChart({ title: "The cloud", ...axes, series: byQuadrant(start) }),
    scatterChart({ title: "The same points, moved by argmin", ...axes, series: byQuadrant(moved) }),
    scatterChart({ title: "The target", ...axes, series: [{ points: goal, color: 4 }] }),
  ]);
}
