/** How good predictions are. Each score is a mean over the rows, weighted if there are `sampleWeights`. */

/** Probabilities are cut off here, so that one row cannot make a log loss infinite. */
const LEAST_PROBABILITY = 1e-6;

export function meanOver(rows: number, term: (row: number) => number, sampleWeights?: Float64Array): number {
  let [total, weights] = [0, 0];
  for (let row = 0; row < rows; row++) {
    const weight = sampleWeights?.[row] ?? 1;
    total += weight * term(row);
    weights += weight;
  }
  return total / (weights || 1);
}

/** R²: 1 less the squared error over the targets' variance. For constant targets the variance is taken as 1. */
export function rSquared(predictions: Float64Array, targets: Float64Array, sampleWeights?: Float64Array): number {
  const mean = (term: (row: number) => number): number => meanOver(targets.length, term, sampleWeights);
  const center = targets[0] + mean((row) => targets[row] - targets[0]);
  return 1 - mean((row) => (predictions[row] - targets[row]) ** 2) / (mean((row) => (targets[row] - center) ** 2) || 1);
}

/** The share of the labels that are predicted. */
export function accuracy<Label>(predicted: ArrayLike<Label>, labels: ArrayLike<Label>, sampleWeights?: Float64Array) {
  return meanOver(labels.length, (row) => Number(predicted[row] === labels[row]), sampleWeights);
}

/** The log loss of a row whose class was given this probability. */
export function surprise(probability: number): number {
  return Math.max(-Math.log(Math.max(probability, LEAST_PROBABILITY)), 0);
}
