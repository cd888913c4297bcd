/** The network on whole sequences, each entry given the true ones before it. */
import type { Task } from "../../../common/task.js";
import { softplus } from "../../../solvers/proximal/links.js";
import { forEachChunk, range } from "../../data/rows.js";
import type { Weights } from "../../training/loop.js";
import type { Bits } from "./bits.js";
import { InputBuilder, logitsOf, unitsOf } from "./network.js";

/** A few milliseconds' worth. */
const ENTRIES_PER_CHUNK = 2 ** 13;

/** Visits the logits of each of these sequences. They are overwritten afterwards. */
export function forEachSequence(
  weights: Weights,
  bits: Bits,
  visit: (sequence: number, logits: Float64Array) => void,
  sequences = range(0, bits.count),
): Task<void> {
  const builder = new InputBuilder(bits);
  const { length } = bits;
  const visitChunk = (rows: Int32Array): void => {
    const chunk = rows.map((row) => sequences[row]);
    const inputs = builder.ofSequences(weights, chunk);
    const { data } = logitsOf(weights, unitsOf(weights, inputs), inputs.places);
    for (const [i, sequence] of chunk.entries()) visit(sequence, data.subarray(i * length, (i + 1) * length));
  };
  return forEachChunk(sequences.length, visitChunk, Math.ceil(ENTRIES_PER_CHUNK / length));
}

export function logProbability(bits: Bits, sequence: number, logits: Float64Array): number {
  let total = 0;
  for (let place = 0; place < bits.length; place++)
    total -= softplus((1 - 2 * bits.at(sequence, place)) * logits[place]);
  return total;
}

/** Nats a sequence. */
export function* meanLoss(weights: Weights, bits: Bits, sequences: Int32Array): Task<number> {
  let total = 0;
  const add = (sequence: number, logits: Float64Array): void => {
    total -= logProbability(bits, sequence, logits);
  };
  yield* forEachSequence(weights, bits, add, sequences);
  return total / sequences.length;
}

/** The share of the entries that are predicted rightly. */
export function* accuracy(weights: Weights, bits: Bits): Task<number> {
  let right = 0;
  yield* forEachSequence(weights, bits, (sequence, logits) => {
    for (let place = 0; place < bits.length; place++)
      right += Number(Number(logits[place] > 0) === bits.at(sequence, place));
  });
  return right / (bits.count * bits.length);
}
