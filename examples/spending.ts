/**
 * How good is a fit's best input? A budget is split over five channels by a concave fit to noisy past revenue. Regret is
 * the share of the best possible revenue that a split loses.
 *
 *     npm run example -- spending [TRIALS]
 *
 * The revenue is simulated, so the best split is known.
 */
import { IcnnRegressor, randn } from "convexnet";

const CHANNELS = 5;
const BUDGET = 250;
const NOISE = 0.03;

const uniforms = (count: number, seed: number): number[] =>
  Array.from(randn([count], { seed }).data, (normal) => 1 / (1 + Math.exp(-1.7 * normal)));

/** Each channel gives height·log(1 + spend / reach). */
function market(seed: number) {
  const draws = uniforms(2 * CHANNELS, seed);
  const channels = draws
    .slice(0, CHANNELS)
    .map((draw, i) => ({ height: 80 + 220 * draw, reach: 10 + 50 * draws[CHANNELS + i] }));
  const revenue = (spend: ArrayLike<number>): number =>
    channels.reduce((sum, { height, reach }, i) => sum + height * Math.log1p(spend[i] / reach), 0);
  // At the optimum, every channel in use has the same marginal revenue.
  const splitAt = (marginal: number) => channels.map(({ height, reach }) => Math.max(height / marginal - reach, 0));
  let [low, high] = [0, 100];
  while (high - low > 1e-12) {
    const middle = (low + high) / 2;
    if (splitAt(middle).reduce((sum, spend) => sum + spend) > BUDGET) low = middle;
    else high = middle;
  }
  return { revenue, regret: (spend: ArrayLike<number>) => 1 - revenue(spend) / revenue(splitAt(high)) };
}

/** Past spending: each channel on its own, or all of them within 15% of one level. */
function history(rows: number, isCorrelated: boolean, seed: number): number[][] {
  const draws = uniforms(rows * (CHANNELS + 1), seed);
  return Array.from({ length: rows }, (_, row) => {
    const [level, ...own] = draws.slice(row * (CHANNELS + 1), (row + 1) * (CHANNELS + 1));
    return own.map((draw) => (isCorrelated ? (10 + 90 * level) * (0.85 + 0.3 * draw) : 120 * draw));
  });
}

export default function main([count = "8"]: string[]): void {
  const trials = Number(count);
  if (!(Number.isInteger(trials) && trials > 0)) throw new RangeError(`TRIALS is "${count}"; expected a whole number`);
  const domain = { lower: 0, A: [new Array(CHANNELS).fill(1)], rowUpper: [BUDGET] };
  for (const [rows, isCorrelated] of [
    [50, false],
    [1500, true],
  ] as const) {
    const regrets = { best: 0, "within the columns' ranges": 0, "an even split": 0 };
    for (let seed = 0; seed < trials; seed++) {
      const { revenue, regret } = market(seed);
      const X = history(rows, isCorrelated, 100 + seed);
      const noise = randn([rows], { seed: 200 + seed }).data;
      const observed = X.map((row, i) => revenue(row) * (1 + NOISE * noise[i]));
      const model = new IcnnRegressor({ shape: "concave" }).fit(X, observed);
      const boxed = model.best({ domain: { ...domain, ...model.inputRange }, nearData: false });
      regrets.best += regret(model.best({ domain }).y);
      regrets["within the columns' ranges"] += regret(boxed.y);
      regrets["an even split"] += regret(new Array(CHANNELS).fill(BUDGET / CHANNELS));
    }
    console.log(`Mean regret from ${rows} ${isCorrelated ? "correlated" : "independent"} rows:`);
    for (const [name, sum] of Object.entries(regrets)) console.log(`  ${name}: ${((100 * sum) / trials).toFixed(2)}%`);
  }
}
