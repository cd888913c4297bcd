import {
  gaussianLasso,
  type LassoCase,
  type SparseRows,
  standardized,
  textLasso,
  toSparse,
} from "../conformance/lasso-families.js";
import { loadBibtex } from "../examples/support/bibtex.js";

function bibtex(dataFolder: string): LassoCase<SparseRows> {
  const { words, tags } = loadBibtex(dataFolder, "train");
  const commonestTag = 134;
  return { X: toSparse(words.map((row) => [...row])), y: tags.map((row) => row[commonestTag]), loss: "logistic" };
}

/** The paths that are timed, by name. */
export function lassoCases(dataFolder: string): Record<string, () => LassoCase<number[][] | SparseRows>> {
  return {
    "tall, 8,000×100": () => gaussianLasso(8000, 100, 0.5, "squared", 1),
    "wide, 300×4,000": () => gaussianLasso(300, 4000, 0.5, "squared", 2),
    "logistic, 3,000×200": () => gaussianLasso(3000, 200, 0.5, "logistic", 3),
    "text, 5,600 messages": () => textLasso(5600, "logistic", 4),
    "text, standardised": () => {
      const text = textLasso(5600, "logistic", 4);
      return { ...text, X: standardized(text.X) };
    },
    "BibTeX, one tag": () => bibtex(dataFolder),
    "small, 100×20": () => gaussianLasso(100, 20, 0.5, "squared", 5),
    "correlated, 1,000×1,000": () => gaussianLasso(1000, 1000, 0.95, "squared", 6),
    "wide logistic, 200×5,000": () => gaussianLasso(200, 5000, 0.5, "logistic", 7),
  };
}
