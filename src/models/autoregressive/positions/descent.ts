/** Fits all the network's weights by gradient descent, with a weight decay that is chosen on held-out sequences. */
import { mul } from "../../../autodiff/elementwise.js";
import { sum } from "../../../autodiff/reductions.js";
import { Random } from "../../../common/random.js";
import type { Task } from "../../../common/task.js";
import { LOSSES } from "../../../solvers/proximal/loss-table.js";
import { Tensor } from "../../../tensor/tensor.js";
import { foldsOf } from "../../data/folds.js";
import { range, takeEntries } from "../../data/rows.js";
import type { FitProgress } from "../../model.js";
import { mapValues, type TrainingOptions, train, type Weights, warmUpThenDecay } from "../../training/loop.js";
import { between } from "../../training/progress.js";
import type { Bits } from "./bits.js";
import * as defaults from "./defaults.js";
import { InputBuilder, logitsOf, type Shapes, unitsOf } from "./network.js";
import { meanLoss } from "./scores.js";
import type { Chances } from "./thinning.js";

/** What every run of one fit works from. */
export interface Descent {
  bits: Bits;
  chances: Chances;
  start: Weights;
  options: TrainingOptions;
}

/** Every place starts with the same output weights, so that all pull the shared units one way, and at its own frequency. */
export function* firstWeights(shapes: Shapes, bits: Bits, random: Random): Task<Weights> {
  const weights = mapValues(shapes, ([rows, columns], name) => {
    const deviation = { window: defaults.LOCAL_DEVIATION, earlier: defaults.EARLIER_DEVIATION }[name];
    const drawn = deviation ?? (name.startsWith("W") ? Math.sqrt(1 / columns) : 0);
    return new Tensor(drawn > 0 ? random.normals(rows * columns, drawn) : new Float64Array(rows * columns), [
      rows,
      columns,
    ]);
  });
  const output = random.normals(shapes.output[1], defaults.LOCAL_DEVIATION);
  for (let place = 0; place < bits.length; place++) {
    weights.output.data.set(output, place * output.length);
    let ones = 0;
    for (let sequence = 0; sequence < bits.count; sequence++) ones += bits.at(sequence, place);
    weights.intercept.data[place] = Math.log((ones + 0.5) / (bits.count - ones + 0.5));
    yield;
  }
  return weights;
}

/** One run on the given sequences, under the weight decay `beta`. */
export function descend(
  { bits, chances, start, options }: Descent,
  sequences: Int32Array,
  beta: number,
  validate?: (weights: Weights) => Task<number>,
): Task<Weights, FitProgress> {
  const random = new Random(options.seed ?? 0);
  const builder = new InputBuilder(bits);
  const batchSize = options.batchSize ?? defaults.defaultBatchSize(bits.length);
  return train({
    parameters: mapValues(start, (initial, name) => ({
      initial,
      rate: name === "earlier" || name.startsWith("W") ? defaults.WIDE_INPUT_RATE : 1,
      decay: name === "intercept" ? 0 : beta,
    })),
    rows: sequences.length,
    epochs: options.epochs ?? defaults.defaultEpochs(Math.ceil(sequences.length / batchSize), "W1" in start),
    batchSize,
    optimizer: options.optimizer ?? "adam",
    learningRate: options.learningRate ?? defaults.LEARNING_RATE,
    schedule: warmUpThenDecay,
    random,
    validate,
    loss(weights, batch) {
      const [targets, shares]: number[][] = [[], []];
      // An entry is kept each time that the sum of the chances passes a whole number, which takes one draw for all.
      let passed = random.uniform();
      const isKept = (cell: number, place: number): boolean => {
        const chance = chances(cell, place);
        passed += chance;
        if (passed < 1) return false;
        passed--;
        targets.push(bits.cells[cell]);
        shares.push(1 / (chance * batch.length));
        return true;
      };
      const drawn = batch.map((row) => sequences[row]);
      const inputs = builder.ofSequences(weights, drawn, isKept);
      const logits = logitsOf(weights, unitsOf(weights, inputs), inputs.places);
      const entries = range(0, targets.length);
      return sum(mul(takeEntries(shares, entries), LOSSES.logistic.inOps(logits, takeEntries(targets, entries))));
    },
  });
}

export function triesDecays({ count, length }: Bits): boolean {
  return count > 1 && count * length < defaults.ENTRIES_WITHOUT_TRIALS;
}

/** Tries ever stronger decays, until the held-out loss rises. */
export function* chooseDecay(descent: Descent): Task<number, FitProgress> {
  const { bits, options } = descent;
  if (!triesDecays(bits)) return defaults.USUAL_DECAY / bits.count;
  const [{ training, heldOut }] = foldsOf(bits.count, { parts: defaults.PARTS }, new Random(options.seed ?? 0));
  const trials = defaults.DECAYS.length;
  let best = { decay: defaults.USUAL_DECAY, loss: Number.POSITIVE_INFINITY };
  for (const [i, decay] of defaults.DECAYS.entries()) {
    const weights = yield* between(i / trials, (i + 1) / trials, descend(descent, training, decay / training.length));
    const loss = yield* meanLoss(weights, bits, heldOut);
    if (loss >= best.loss) break;
    best = { decay, loss };
  }
  return best.decay / bits.count;
}
