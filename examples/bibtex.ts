/** Tags BibTeX entries with a partially convex network: `npm run example -- bibtex DATA_FOLDER`. */
import { IcnnMultiLabel } from "convexnet";
import { loadBibtex } from "./support/bibtex.js";
import { withProgress } from "./support/progress.js";

function f1(predicted: number[], truth: Uint8Array): number {
  const common = predicted.reduce((count, tag, k) => count + tag * truth[k], 0);
  return (2 * common) / predicted.reduce((count, tag, k) => count + tag + truth[k], 0);
}

export default function main([dataFolder]: string[]): void {
  if (dataFolder === undefined) {
    console.error("Usage: npm run example -- bibtex DATA_FOLDER");
    console.error(
      "DATA_FOLDER holds bibtex/bibtex-train.arff.gz and bibtex/bibtex-test.arff.gz, as Mulan splits them.",
    );
    process.exitCode = 1;
    return;
  }
  const [train, test] = [loadBibtex(dataFolder, "train"), loadBibtex(dataFolder, "test")];
  const model = new IcnnMultiLabel();
  withProgress("Fitting the tags", (onProgress) => model.fit(train.words, train.tags, { onProgress }));
  const predictions = model.predict(test.words).toArray<number[][]>();
  const score = predictions.reduce((total, row, i) => total + f1(row, test.tags[i]), 0) / predictions.length;
  console.log(`Test F1, averaged over ${predictions.length} entries: ${score.toFixed(3)}`);
  console.log("Published: feed-forward 0.396, ICNN 0.415, SPEN 0.422");
}
