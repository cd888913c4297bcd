/** The share of the predictions that differ from their labels. */
export function wrongShare(predictions: readonly unknown[], labels: ArrayLike<unknown>): number {
  return predictions.filter((prediction, i) => prediction !== labels[i]).length / labels.length;
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(2)}%`;
}
