import * as v from "valibot";
import { readOptions } from "../../../common/options.js";
import type { Vector } from "../../../tensor/arguments.js";
import { allocateOwned } from "../../../tensor/memory/arena.js";
import { dropoutOption, networkOptionEntries, type Settled } from "../../training/fitting.js";
import { inChunks, minimizers, plainLayers, scaledInput } from "../energy/inference.js";
import { labelArchitecture, labelBlueprint } from "../energy/label-network.js";
import { energiesAt } from "../energy/network.js";
import { Icnn } from "../icnn.js";
import { Classifier, type ClassifierNetwork, type ClassifierOptions } from "./classifier-base.js";
import { maxMarginLoss } from "./max-margin.js";

/** The options of `IcnnClassifier`. */
export interface IcnnClassifierOptions extends ClassifierOptions {
  /** `"xy"` (the default) is the paper's network, convex in the input and the label together. `"y"` is free in the input. */
  convexIn?: "xy" | "y";
  /** How training finds each row's rival label: by a few Frank-Wolfe steps (`"approximate"`, the default), or `"exact"`. */
  lossAugmented?: "approximate" | "exact";
}

type Options = Settled<IcnnClassifierOptions, "convexIn" | "lossAugmented">;

function energyNetwork(options: Options): ClassifierNetwork {
  const architecture = labelArchitecture(options);
  const isExact = options.lossAugmented === "exact";
  return {
    blueprint: (spreads, classes) => labelBlueprint(architecture, spreads, classes),
    rowCost: isExact ? 10 : 1,
    loss: (weights, x, truth, classes) => maxMarginLoss(architecture, weights, x, truth, classes, isExact),
    predictSoft({ scaling, classes, weights }, table) {
      const batches = inChunks(table, scaling, (x) => energiesAt(architecture, weights, x));
      return minimizers(batches, "simplex", allocateOwned([table.rows, classes.length]));
    },
  };
}

/**
 * The classifier of Amos and Kolter: an energy f(x, y) that is convex in the label y, trained by max-margin. Each row of
 * `predictSoft` is the exact minimiser of the energy over the simplex.
 */
export class IcnnClassifier extends Classifier<Options> {
  constructor(options?: IcnnClassifierOptions) {
    const schema = v.strictObject({
      ...networkOptionEntries([200, 200]),
      dropout: dropoutOption(),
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
