/** The two figures of Gupta, Bartan, Ergen and Pilanci's poster on all of MNIST. */
import { type AutoregressiveOptions, ConvexAutoregressive, mean, type NetworkForm } from "convexnet";
import { lineChart, type Series, saveCharts } from "./support/chart.js";
import { saveDigitGrid } from "./support/digit-grid.js";
import { binarize, type Images, imageRows, loadMnist, PIXELS } from "./support/mnist.js";
import { withProgress } from "./support/progress.js";

const DIGITS_SHOWN = 12;
/** The training digits from this one on are the validation set of the second figure. */
const VALIDATION_START = 50_000;
const FORMS: NetworkForm[] = ["nonconvex", "exact", "relaxed", "hinge"];

function nats(model: ConvexAutoregressive, images: Images): string {
  return (-mean(model.logLikelihood(images)).item()).toFixed(2);
}

/** As in the poster, the gates stay as they were sampled. */
function learningCurve(form: NetworkForm, training: Images, validation: Images): Series {
  const model = new ConvexAutoregressive({ window: 10, form, refine: false, beta: 1e-5 });
  const points: number[][] = [];
  withProgress(`The ${form} form`, (show) =>
    model.fit(training, {
      validation: [validation],
      onProgress(progress) {
        show(progress);
        if (progress.validation !== undefined) points.push([100 * progress.fraction, 100 * progress.validation]);
      },
    }),
  );
  console.log(`  ${nats(model, validation)} validation nats an image; ${model.report.status}`);
  // At zero weights every pixel is predicted to be paper, which would flatten the rest of the curve.
  return { label: form, points: points.slice(1) };
}

function fitAndScore(
  label: string,
  options: AutoregressiveOptions,
  training: Images,
  test: Images,
): ConvexAutoregressive {
  const model = new ConvexAutoregressive(options);
  const start = performance.now();
  withProgress(label, (onProgress) => model.fit(training, { onProgress }));
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  const { status, objective, lowerBound, neurons } = model.report;
  console.log(`  ${nats(model, test)} test nats an image, from ${neurons} units, in ${seconds} s`);
  console.log(`  ${status}: objective ${objective.toFixed(7)}, lower bound ${lowerBound.toFixed(7)}`);
  return model;
}

export default function main(): void {
  console.log("Validation accuracy during training, on the previous 10 pixels");
  const [part, validation] = [loadMnist("train", 0, VALIDATION_START), loadMnist("train", VALIDATION_START)].map(
    ({ images }) => binarize(images),
  );
  const series = FORMS.map((form) => learningCurve(form, part, validation));
  const axes = { x: { label: "share of the fit, %" }, y: { label: "pixels predicted rightly, %" } };
  saveCharts("autoregressive-accuracy", [lineChart({ title: "Validation accuracy during training", ...axes, series })]);

  console.log("\nAll 60,000 training digits");
  const [training, test] = [binarize(loadMnist("train").images), binarize(loadMnist("test").images)];
  const poster = fitAndScore("Exact, the previous 10", { window: 10, form: "exact" }, training, test);

  const digits = imageRows(test, DIGITS_SHOWN);
  const samples = poster.sample({ count: DIGITS_SHOWN, length: PIXELS, seed: 1 }).toArray<number[][]>();
  console.log("\nRows: test digits; each pixel's probability given the true ones before it; free-running samples.");
  saveDigitGrid("autoregressive-predictions", [digits, poster.predict(digits), samples]);
}
