/** A two-layer ReLU network as a user would do it without this library: trained by tfjs, and run in plain loops. */
import * as tf from "@tensorflow/tfjs-core";
import type { LossName, ReluNetwork } from "convexnet";

const NEURONS = 100;
const STEPS = 1000;
const LEARNING_RATE = 0.03;

/** Rows that end in a 1, their mean targets, and weights that sum to 1. */
export interface WeightedRows {
  X: number[][];
  y: number[];
  shares: number[];
}

/** One run of full-batch Adam on the weight-decay objective, whose last value it returns. */
export function adamObjective(rows: WeightedRows, loss: LossName, beta: number): number {
  const [X, y, shares] = [
    tf.tensor(rows.X),
    tf.tensor(rows.y, [rows.y.length, 1]),
    tf.tensor(rows.shares, [rows.y.length, 1]),
  ];
  const U = tf.variable(tf.randomNormal([rows.X[0].length, NEURONS], 0, 0.05, "float32", 1));
  const alpha = tf.variable(tf.randomNormal([NEURONS, 1], 0, 0.1, "float32", 2));
  const objective = (): tf.Scalar => {
    const p = tf.matMul(tf.relu(tf.matMul(X, U)), alpha);
    const losses = loss === "squared" ? tf.mul(0.5, tf.squaredDifference(p, y)) : tf.sub(tf.softplus(p), tf.mul(y, p));
    return tf.add(
      tf.sum(tf.mul(shares, losses)),
      tf.mul(beta / 2, tf.add(tf.sum(tf.square(U)), tf.sum(tf.square(alpha)))),
    );
  };
  const optimizer = tf.train.adam(LEARNING_RATE);
  for (let step = 0; step < STEPS; step++) optimizer.minimize(objective, false, [U, alpha]);
  const result = tf.tidy(() => objective().dataSync()[0]);
  tf.dispose([X, y, shares, U, alpha]);
  optimizer.dispose();
  return result;
}

/** The distinct windows of `size` bits, counted in a table. */
export function countWindows(sequences: ArrayLike<number>[], size: number): WeightedRows {
  const [counts, ones] = [new Float64Array(2 ** size), new Float64Array(2 ** size)];
  for (const sequence of sequences) {
    for (let t = 0, key = 0; t < sequence.length; t++) {
      counts[key]++;
      ones[key] += sequence[t];
      key = (key >> 1) | (sequence[t] << (size - 1));
    }
  }
  const keys = [...counts.keys()].filter((key) => counts[key] > 0);
  const total = counts.reduce((sum, count) => sum + count);
  return {
    X: keys.map((key) => [...Array.from({ length: size }, (_, j) => (key >> j) & 1), 1]),
    y: keys.map((key) => ones[key] / counts[key]),
    shares: keys.map((key) => counts[key] / total),
  };
}

/** The network's output on the inputs from `start` on. */
export function forward({ U, bias, alpha }: ReluNetwork, inputs: ArrayLike<number>, start: number): number {
  const { data } = U;
  const width = U.shape[1];
  let output = 0;
  for (let j = 0; j < alpha.length; j++) {
    let sum = bias[j];
    for (let k = 0; k < width; k++) sum += data[j * width + k] * inputs[start + k];
    if (sum > 0) output += alpha[j] * sum;
  }
  return output;
}

/** Runs through `length` entries after `history`. `next` gets each one's output, and returns the entry. */
export function walk(
  network: ReluNetwork,
  history: ArrayLike<number>,
  length: number,
  next: (output: number, t: number) => number,
): Float64Array {
  const width = network.U.shape[1];
  const entries = new Float64Array(width + length);
  entries.set(history, width - history.length);
  for (let t = 0; t < length; t++) entries[width + t] = next(forward(network, entries, t), t);
  return entries.subarray(width);
}
