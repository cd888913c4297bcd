/** Convolutional classifiers of MNIST: one convex in the image and the label together, and one in the label alone. */
import { engineInfo, IcnnClassifier } from "convexnet";
import { loadMnist, SIDE } from "./support/mnist.js";
import { withProgress } from "./support/progress.js";
import { percent, wrongShare } from "./support/scores.js";

export default function main(): void {
  const [train, test] = [loadMnist("train"), loadMnist("test")];
  const convolutions = [16, 32].map((filters) => ({ filters, size: 5, pool: 2 }));
  for (const convexIn of ["xy", "y"] as const) {
    const model = new IcnnClassifier({ image: [1, SIDE, SIDE], convolutions, hidden: [200], epochs: 4, convexIn });
    const start = performance.now();
    withProgress(`Convex in ${convexIn}`, (onProgress) => model.fit(train.images, train.labels, { onProgress }));
    const seconds = ((performance.now() - start) / 1000).toFixed(0);
    const error = percent(wrongShare(model.predict(test.images), test.labels));
    console.log(`  ${error} test error, after ${seconds} s on ${engineInfo().threads} threads`);
  }
}
