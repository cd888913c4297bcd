/**
 * Under a hinge loss, a class with a few rows is cheapest to give up: until the energy is very steep, the rows beside it
 * lose more margin than it gains. So training gives such a class more than its weight, and the class is then given the
 * price that undoes as much of this as the rows bear out.
 */
import type { Task } from "../../../common/task.js";
import { keep } from "../../../tensor/compute/elementwise.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { normalized } from "../../data/examples.js";
import { bestClasses } from "../../data/labels.js";
import { range } from "../../data/rows.js";
import type { Weights } from "../../training/loop.js";
import { ICNN_CLASSIFIER } from "../defaults.js";
import type { Classification } from "./classifier-base.js";

/** Prices are in units of the margin, and the highest removes a class from all but its surest rows. */
const [HIGHEST_PRICE, BISECTIONS] = [8, 14];

/** The factor on each class's rows. It is 1 unless the class is rare. */
function emphases({ truth, classes, sampleWeights }: Classification): Float64Array {
  const totals = new Float64Array(classes);
  for (let row = 0; row < truth.length; row++) totals[truth[row]] += sampleWeights?.[row] ?? 1;
  const [average, { below, raisedTo }] = [truth.length / classes, ICNN_CLASSIFIER.rareClass];
  return totals.map((total) => (total > 0 && total < below * average ? (raisedTo * average) / total : 1));
}

/** Whether a rare class has so few rows that a short run, which cannot place its border, does as well on held-out ones. */
export function hasScarceClass(data: Classification): boolean {
  const isScarce = (label: number): boolean =>
    data.truth.filter((own) => own === label).length < ICNN_CLASSIFIER.rareClass.scarceRows;
  return emphases(data).some((factor, label) => factor > 1 && isScarce(label));
}

/** The rows' weights in training. */
export function emphasizedWeights(data: Classification): Float64Array | undefined {
  const { truth, sampleWeights } = data;
  const factors = emphases(data);
  if (factors.every((factor) => factor === 1)) return sampleWeights;
  return normalized(Float64Array.from(truth, (label, row) => factors[label] * (sampleWeights?.[row] ?? 1)));
}

/**
 * The weights with a price on each rare class, added to the energy's own slope in y, which is called `slopeName`. Of the
 * prices that bisection tries on its way to predicting the class as often as it occurs, the most accurate is taken.
 */
export function* priceRareClasses(
  data: Classification,
  trained: Weights,
  slopeName: string,
  solve: (weights: Weights, rows: Int32Array) => Task<Tensor>,
): Task<Weights> {
  const { truth, classes, sampleWeights } = data;
  const rare = [...emphases(data).entries()].flatMap(([label, factor]) => (factor > 1 ? label : []));
  if (rare.length === 0) return trained;
  const weights = { ...trained, [slopeName]: keep(trained[slopeName]) };
  const slopes = weights[slopeName].data;
  const [all, labels] = [range(0, truth.length), [...range(0, classes)]];
  const weightOf = (rows: Int32Array): number => rows.reduce((total, row) => total + (sampleWeights?.[row] ?? 1), 0);
  function* predict(rows: Int32Array): Task<unknown[]> {
    return bestClasses((yield* solve(weights, rows)).data, labels);
  }

  const unpriced = yield* predict(all);
  for (const label of rare) {
    const claimed = all.filter((row) => unpriced[row] === label);
    const [slope, occurs] = [slopes[label], weightOf(all.filter((row) => truth[row] === label))];
    let best = { price: 0, right: weightOf(claimed.filter((row) => truth[row] === label)) };
    for (let [step, low, high] = [0, 0, HIGHEST_PRICE]; step < BISECTIONS; step++) {
      const price = (low + high) / 2;
      slopes[label] = slope + price;
      const predicted = yield* predict(claimed);
      const right = weightOf(claimed.filter((row, i) => predicted[i] === truth[row]));
      if (right > best.right || (right === best.right && price < best.price)) best = { price, right };
      if (weightOf(claimed.filter((_, i) => predicted[i] === label)) > occurs) low = price;
      else high = price;
    }
    slopes[label] = slope + best.price;
  }
  return weights;
}
