import { randn } from "convexnet";

/** `count` rows of normal numbers. */
export function normalRows(count, columns, seed, deviation = 1) {
  return randn([count, columns], { seed })
    .toArray()
    .map((row) => row.map((value) => value * deviation));
}

export function accuracy(predictions, labels) {
  return predictions.filter((label, i) => label === labels[i]).length / labels.length;
}

export function rSquared(predictions, targets) {
  const mean = targets.reduce((a, b) => a + b) / targets.length;
  const squares = (guess) => targets.reduce((total, target, i) => total + (target - guess(i)) ** 2, 0);
  return 1 - squares((i) => predictions[i]) / squares(() => mean);
}

/** By how much `f` at the midpoints exceeds the mean at the ends, relative to their size: at most 0 if it is convex. */
export function jensenExcess(f, A, B) {
  const [a, b, middle] = [A, B, A.map((row, i) => row.map((value, j) => (value + B[i][j]) / 2))].map(f);
  return Math.max(...A.map((_, i) => (middle[i] - (a[i] + b[i]) / 2) / (1 + Math.abs(a[i]) + Math.abs(b[i]))));
}
