import * as v from "valibot";
import { exp, mul, sub } from "../../../autodiff/elementwise.js";
import { dense } from "../../../autodiff/matmul.js";
import { logSumExp, sum } from "../../../autodiff/reductions.js";
import { reshape } from "../../../autodiff/views.js";
import { readOptions } from "../../../common/options.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { forwardInChunks, oneHot } from "../../data/rows.js";
import { scaledRows } from "../../data/standardize.js";
import { alike, reading } from "../../training/blueprint.js";
import { dropoutOption, networkOptionEntries, type Settled } from "../../training/fitting.js";
import type { Weights } from "../../training/loop.js";
import { perceptron, perceptronBlueprint, UNIT_SPREAD } from "../energy/perceptron.js";
import { Classifier, type ClassifierNetwork, type ClassifierOptions } from "./classifier-base.js";

function softmaxNetwork(hidden: readonly number[]): ClassifierNetwork {
  const logProbabilities = (weights: Weights, x: Tensor): Tensor => {
    const logits = dense([[perceptron(weights, hidden.length, "relu", x), weights.W]], weights.b);
    return sub(logits, reshape(logSumExp(logits, 1), [-1, 1]));
  };
  return {
    blueprint: (spreads, classes) => ({
      ...perceptronBlueprint(hidden, spreads),
      W: reading(classes, alike(hidden[hidden.length - 1], UNIT_SPREAD), 1),
      b: { shape: [classes], size: 0.3 },
    }),
    loss: (weights, x, truth, classes) =>
      mul(sum(mul(logProbabilities(weights, x), oneHot(truth, classes))), -1 / truth.length),
    predictSoft: ({ scaling, classes, weights }, table) =>
      forwardInChunks(table, classes.length, (rows) =>
        exp(logProbabilities(weights, scaledRows(table, rows, scaling))),
      ),
  };
}

/** An ordinary ReLU network, trained by cross-entropy: the paper's baseline. `predictSoft` gives probabilities. */
export class MlpClassifier extends Classifier<Settled<ClassifierOptions>> {
  constructor(options?: ClassifierOptions) {
    const schema = v.strictObject({ ...networkOptionEntries([200, 200]), dropout: dropoutOption() });
    const settled = readOptions(schema, options);
    super("MlpClassifier", settled, softmaxNetwork(settled.hidden));
  }
}
