/** `npm start`: the main experiment of each of the two papers, on all of MNIST. */
import { ConvexAutoregressive, engineInfo, IcnnClassifier, mean } from "convexnet";
import { saveDigitGrid } from "./support/digit-grid.js";
import { binarize, type Digits, imageRows, loadMnist, PIXELS } from "./support/mnist.js";
import { withProgress } from "./support/progress.js";
import { percent, wrongShare } from "./support/scores.js";

const DIGITS_SHOWN = 12;

function classify(train: Digits, test: Digits): void {
  console.log("\n1. Input-convex deep networks (Amos and Kolter): 600-200, max-margin, AdaGrad, batch 100, 4 epochs");
  const model = new IcnnClassifier({ hidden: [600, 200], epochs: 4, batchSize: 100, optimizer: "adagrad" });
  withProgress("Training", (onProgress) => model.fit(train.images, train.labels, { onProgress }));
  const error = wrongShare(model.predict(test.images), test.labels);
  console.log(`Test error, each digit by exact minimisation over the simplex: ${percent(error)} (paper: 3.63%)`);
}

function generate(train: Digits, test: Digits): void {
  console.log("\n2. Convex neural autoregressive models (Gupta, Bartan, Ergen and Pilanci): the previous 10 pixels");
  const [trainBits, testBits] = [binarize(train.images), binarize(test.images)];
  const model = new ConvexAutoregressive({ window: 10 });
  withProgress("Solving", (onProgress) => model.fit(trainBits, { onProgress }));
  const { status, objective, lowerBound } = model.report;
  console.log(
    `The convex program is ${status}: objective ${objective.toFixed(7)}, lower bound ${lowerBound.toFixed(7)}`,
  );
  const nats = -mean(model.logLikelihood(testBits)).item();
  console.log(
    `Test loss: ${nats.toFixed(2)} nats an image (the poster gives none; a coin for each pixel: ${(PIXELS * Math.LN2).toFixed(0)})`,
  );

  console.log(
    "\nThe picture's rows: test digits; each pixel's probability given the true ten before it, as in the poster;",
  );
  console.log("and free-running samples, which ten pixels of memory can only make into streaks.");
  const digits = imageRows(testBits, DIGITS_SHOWN);
  const samples = model.sample({ count: DIGITS_SHOWN, length: PIXELS }).toArray<number[][]>();
  saveDigitGrid("first-run", [digits, model.predict(digits), samples]);
}

export default function main(): void {
  const [train, test] = [loadMnist("train"), loadMnist("test")];
  const { backend, threads } = engineInfo();
  console.log(
    `MNIST: ${train.labels.length} training and ${test.labels.length} test digits. Kernels: ${backend}; threads: ${threads}.`,
  );
  classify(train, test);
  generate(train, test);
}
