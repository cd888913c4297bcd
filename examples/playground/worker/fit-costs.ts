/** Measures a cost at correlated inputs, with noise, and fits a convex network to it. */
import { add, IcnnRegressor, mul, Program, randn, saveModel, tensor } from "convexnet";
import { INPUT_RANGE, type Update } from "../messages.js";
import { pictureOf } from "./grid.js";

const { cos, sin, min, max, PI } = Math;
const COUNT = 90;
const SIDE = 200;
const DIRECTIONS = 48;

/** The furthest points of the region near the data, in each direction. */
function cornersOf(model: IcnnRegressor): number[][] {
  return Array.from({ length: DIRECTIONS }, (_, k) => {
    const plan = new Program();
    const [a, b] = plan.variables(2);
    const angle = (2 * PI * (k + 0.5)) / DIRECTIONS;
    plan.subjectTo(model.nearData([a, b]));
    plan.maximize(a.times(cos(angle)).plus(b.times(sin(angle))));
    const result = plan.solve();
    return [result.value(a), result.value(b)];
  });
}

export async function* fitCosts(seed: number, signal: AbortSignal): AsyncIterable<Update> {
  const noise = randn([COUNT + 1, 2], { seed });
  const X = Array.from({ length: COUNT }, (_, i) => {
    const [level, split] = [1.7 + (6.6 * i) / COUNT, 1.3 * Math.tanh(noise.get(i, 0))];
    return [level + split, level - split];
  });
  const [bestA, bestB] = [7 + 0.8 * noise.get(COUNT, 0), 5.5 + 0.8 * noise.get(COUNT, 1)];
  const costs = X.map(([a, b], i) => 20 + 1.6 * (a - bestA) ** 2 + (b - bestB) ** 2 + 2 * noise.get(i, 1));
  const model = await new IcnnRegressor().fitAsync(X, costs, { signal });

  const [least, most] = [min(...costs), max(...costs)];
  const shade = (cost: number): number => Math.sqrt(min(1, max(0, (cost - least) / (most - least))));
  const picture = pictureOf(SIDE, (places) => tensor(model.predict(mul(add(places, 1), INPUT_RANGE / 2)).map(shade)));
  yield {
    scene: { picture, costs: { X, shades: costs.map(shade), region: cornersOf(model), file: saveModel(model) } },
  };
}
