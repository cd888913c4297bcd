/** Figure 2 of Amos and Kolter: a jointly convex 200-200 network on three sets of points in the plane. */
import { IcnnClassifier, slice } from "convexnet";
import { saveCharts, scatterChart } from "./support/chart.js";
import { PLANAR_SETS, planarSet } from "./support/planar-sets.js";
import { withProgress } from "./support/progress.js";
import { percent, wrongShare } from "./support/scores.js";

const POINTS = 1000;

export default function main(): void {
  const charts = PLANAR_SETS.map((name) => {
    const [{ X, labels }, fresh] = [planarSet(name, POINTS, 1), planarSet(name, POINTS, 2)];
    const model = new IcnnClassifier({ hidden: [200, 200] });
    withProgress(`Fitting ${name}`, (onProgress) => model.fit(X, labels, { onProgress }));
    const title = `${name}: ${percent(1 - wrongShare(model.predict(fresh.X), fresh.labels))} right`;
    console.log(`${title} on ${POINTS} fresh points`);
    const series = [0, 1].map((label) => ({ points: fresh.X.filter((_, i) => fresh.labels[i] === label) }));
    const values = (grid: number[][]): number[] => slice(model.predictSoft(grid), [0, 1]).toArray<number[][]>().flat();
    return scatterChart({ title, series, field: { values, thresholds: [0.5], colors: [0, 1] } });
  });
  saveCharts("icnn-2d", charts);
}
