/** Figure 3 of Amos and Kolter: the training and test curves of a 600-200 ICNN and of a fully connected network. */
import { IcnnClassifier, MlpClassifier } from "convexnet";
import { lineChart, saveCharts } from "./support/chart.js";
import { loadMnist } from "./support/mnist.js";
import { withProgress } from "./support/progress.js";
import { percent } from "./support/scores.js";

/** The paper draws the training curve as a mean over this many steps. */
const WINDOW = 100;

function rollingMeans(points: number[][]): number[][] {
  const meanUpTo = (end: number): number => points.slice(end - WINDOW, end).reduce((sum, [, y]) => sum + y, 0) / WINDOW;
  return points.flatMap(([x], i) => (i + 1 >= WINDOW && (i + 1) % 10 === 0 ? [[x, meanUpTo(i + 1)]] : []));
}

export default function main(): void {
  const [train, test] = [loadMnist("train"), loadMnist("test")];
  const options = { hidden: [600, 200], epochs: 4 };
  const models = { ICNN: new IcnnClassifier(options), "Fully connected": new MlpClassifier(options) };
  const curves = Object.entries(models).map(([label, model]) => {
    const losses: number[][] = [];
    const errors: number[][] = [];
    withProgress(label, (showProgress) =>
      model.fit(train.images, train.labels, {
        validation: [test.images, test.labels],
        onProgress(progress) {
          const { epoch = 0, loss, validation } = progress;
          losses.push([epoch, loss]);
          if (validation !== undefined) errors.push([epoch, 100 * (1 - validation)]);
          showProgress(progress);
        },
      }),
    );
    console.log(`${label}: test error ${percent(errors[errors.length - 1][1] / 100)}`);
    return { label, losses, errors };
  });

  const x = { label: "epoch", range: [0, options.epochs] } as const;
  const paper = {
    label: "The paper's ICNN, at its end",
    mark: "dashed",
    color: 6,
    points: x.range.map((at) => [at, 3.63]),
  } as const;
  saveCharts("icnn-mnist", [
    lineChart({
      title: `Training loss, mean of ${WINDOW} steps`,
      x,
      y: { label: "max-margin loss or cross-entropy", log: true },
      series: curves.map(({ label, losses }) => ({ label, points: rollingMeans(losses) })),
    }),
    lineChart({
      title: "Test error",
      x,
      y: { label: "% of 10,000 digits" },
      series: [...curves.map(({ label, errors }) => ({ label, points: errors })), paper],
    }),
  ]);
}
