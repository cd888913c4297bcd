import * as v from "valibot";
import { readOptions } from "../../../common/options.js";
import type { Vector } from "../../../tensor/arguments.js";
import { type RowSource, takeEntries, viewRows } from "../../data/rows.js";
import type { Scaling } from "../../data/standardize.js";
import { countWeights } from "../../training/blueprint.js";
import type { Learner } from "../../training/learner.js";
import type { Weights } from "../../training/loop.js";
import { dropoutOption, networkOptionEntries, type Settled } from "../../training/options.js";
import { CLASSIFIER, CONVOLUTIONS, ICNN_CLASSIFIER } from "../defaults.js";
import { convolutionWork, type ImageOptions, imageOptionEntries } from "../energy/convolutions.js";
import { minimizers, plainLayers, scaledInput } from "../energy/inference.js";
import { labelArchitecture, labelBlueprint } from "../energy/label-network.js";
import { energiesAt } from "../energy/network.js";
import { Icnn } from "../icnn.js";
import { Classifier, type ClassifierNetwork, type ClassifierOptions } from "./classifier-base.js";
import { maxMarginLoss } from "./max-margin.js";
import { emphasizedWeights, hasScarceClass, priceRareClasses } from "./rare-classes.js";

/** The options of `IcnnClassifier`. */
export interface IcnnClassifierOptions extends ClassifierOptions, ImageOptions {
  /** `"xy"` (the default) is the paper's network, convex in the input and the label together. `"y"` is free in the input. */
  convexIn?: "xy" | "y";
  /** How training finds each row's most violating label: by a few Frank-Wolfe steps (`"approximate"`, the default), or `"exact"`. */
  lossAugmented?: "approximate" | "exact";
}

type Options = Settled<IcnnClassifierOptions, "convexIn" | "lossAugmented">;

function energyNetwork(options: Options): ClassifierNetwork {
  const architecture = labelArchitecture(options);
  const isExact = options.lossAugmented === "exact";
  const solve = (weights: Weights, table: RowSource, scaling: Scaling, labels: number) =>
    minimizers(table, scaling, (x) => energiesAt(architecture, weights, x), { domain: "simplex", labels });
  const convolving = convolutionWork(options);
  return {
    image: options.image,
    dropout: options.convolutions?.length ? CONVOLUTIONS.dropout : undefined,
    blueprint: (spreads, classes) => labelBlueprint(architecture, spreads, classes),
    fit(data) {
      const { table, scaling, spreads, classes, truth, batchOf } = data;
      const sampleWeights = emphasizedWeights(data);
      const solveRows = (weights: Weights, rows: Int32Array) => solve(weights, viewRows(table, rows), scaling, classes);
      const blueprint = labelBlueprint(architecture, spreads, classes);
      const learner: Learner = {
        blueprint,
        rowCost: (isExact ? 10 : 1) + convolving / countWeights(blueprint),
        loss: (weights, rows) =>
          maxMarginLoss(architecture, weights, isExact, {
            x: batchOf(rows),
            labels: rows.map((row) => truth[row]),
            classes,
            sampleWeights: sampleWeights && takeEntries(sampleWeights, rows).data,
          }),
        *outputs(weights, rows) {
          const soft = yield* solveRows(weights, rows);
          return Float64Array.from(rows, (row, i) => soft.data[i * classes + truth[row]]);
        },
      };
      return {
        learner,
        schedule: ICNN_CLASSIFIER.schedule,
        sampleWeights,
        lossOf: (ofTruth) => (1 - ofTruth) ** 2,
        needsFullRun: hasScarceClass(data),
        finish: (weights) => priceRareClasses(data, weights, `Wy${options.hidden.length}`, solveRows),
      };
    },
    predictSoft: ({ scaling, classes, weights }, table) => solve(weights, table, scaling, classes.length),
  };
}

/**
 * The classifier of Amos and Kolter: an energy f(x, y) that is convex in the label y, trained by max-margin. Each row of
 * `predictSoft` is the exact minimiser of the energy over the simplex.
 */
export class IcnnClassifier extends Classifier<Options> {
  constructor(options?: IcnnClassifierOptions) {
    const schema = v.strictObject({
      ...networkOptionEntries(CLASSIFIER.hidden),
      dropout: dropoutOption(),
      ...imageOptionEntries(),
      convexIn: v.optional(v.picklist(["xy", "y"]), "xy"),
      lossAugmented: v.optional(v.picklist(["approximate", "exact"]), "approximate"),
    });
    const settled = readOptions(schema, options);
    super("IcnnClassifier", settled, energyNetwork(settled));
  }

  /** The convex function y ↦ f(x, y), for one `x` in the caller's units. `y` is in the order of `classes`. */
  energy(x: Vector): Icnn {
    const { scaling, weights } = this.fitted("energy");
    const energies = energiesAt(labelArchitecture(this.options), weights, scaledInput(x, "x", scaling));
    return new Icnn(plainLayers(energies, "x"), energies.activation);
  }
}
