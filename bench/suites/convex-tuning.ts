/** Default fits of a table of middling size, with the choice of β and the certificate. */
import { ConvexReluClassifier, ConvexReluNet, randn } from "convexnet";
import { type Row, timeOnce } from "../harness.js";

const TUNED_BUDGET_MS = 10_000;

/** Nothing else in JavaScript tunes such a network, so the baseline is the time that a user may be asked to wait. */
export default async function* (): AsyncIterable<Row> {
  const X = randn([3000, 20], { seed: 4 }).toArray<number[][]>();
  const noise = randn([3000], { seed: 5 }).data;
  const y = X.map((x, i) => Math.abs(x[0]) + x[1] * x[2] + Math.sin(2 * x[3]) + 0.3 * noise[i]);
  const labels = y.map((value) => Math.min(Math.max(Math.round(value), 0), 2));
  const fits = {
    "ConvexReluNet.fit": () => new ConvexReluNet().fit(X, y).report,
    "ConvexReluClassifier.fit": () => new ConvexReluClassifier().fit(X, labels).report,
  };
  for (const [feature, fit] of Object.entries(fits)) {
    const { result, ms } = await timeOnce(fit);
    if (result.status !== "optimal") throw new Error(`${feature} ended with ${result.status}`);
    const input = "3000 rows of 20, tuned and certified";
    yield { feature, input, ours: ms, peer: "a budget of 10 s", theirs: TUNED_BUDGET_MS, ratio: TUNED_BUDGET_MS / ms };
  }
}
