import * as v from "valibot";
import { add } from "../../../autodiff/elementwise.js";
import { concat } from "../../../autodiff/views.js";
import { numberWhere, readOptions } from "../../../common/options.js";
import { Random } from "../../../common/random.js";
import { runTask, type Task } from "../../../common/task.js";
import { type Matrix, readTable, type Table, type Vector } from "../../../tensor/arguments.js";
import { filled } from "../../../tensor/compute/elementwise.js";
import { allocateOwned } from "../../../tensor/memory/arena.js";
import { Tensor } from "../../../tensor/tensor.js";
import { tableRows } from "../../data/rows.js";
import { type Scaling, scaledRows, sparseAwareScaling, spreadsOf } from "../../data/standardize.js";
import { columnStatistics } from "../../data/statistics.js";
import { type FitProgress, type FitRequest, Model } from "../../model.js";
import { dependent, storedScaling, storedTensor } from "../../state-schemas.js";
import { alike, storedWeights } from "../../training/blueprint.js";
import {
  dropout,
  dropoutOption,
  fitWeights,
  networkOptionEntries,
  type Settled,
  usualDropout,
} from "../../training/fitting.js";
import type { Weights } from "../../training/loop.js";
import type { ClassifierOptions } from "../classifiers/classifier-base.js";
import { inChunks, minimizers, plainLayers, scaledInput } from "../energy/inference.js";
import { labelArchitecture, labelBlueprint } from "../energy/label-network.js";
import { type Energies, energiesAt } from "../energy/network.js";
import { Icnn } from "../icnn.js";
import { entropyMarginLoss } from "./entropy-margin.js";
import { isChosen, meanF1, readTagged } from "./tags.js";

/** The options of `IcnnMultiLabel`. `hidden` defaults to `[256]`. */
export interface IcnnMultiLabelOptions extends ClassifierOptions {
  /** `"y"` (the default) is convex in the tags and free in the input. `"xy"` is convex in both together. */
  convexIn?: "xy" | "y";
  /** About how probable a tag must be for it to be predicted. A lower value gives more tags. Default 0.25. */
  threshold?: number;
}

type Options = Settled<IcnnMultiLabelOptions, "convexIn" | "threshold">;
type Data = [X: Matrix, Y: Matrix];

interface State {
  scaling: Scaling;
  /** Whether every training row had a tag. */
  isAlwaysTagged: boolean;
  weights: Weights;
}

/** The energy, in nats, of having no tag where every training row had one: far more than any one tag costs. */
const UNTAGGED_ENERGY = 100;

function tagCount(weights: Weights): number {
  return weights.Wy0.shape[1];
}

/** Adds a unit to the last hidden layer, which charges for the amount by which Σy falls short of 1. */
function withTagRequired(energies: Energies): Energies {
  const [{ Wz, Wy, offset, gate }, output] = energies.layers.slice(-2);
  const withRow = (matrix: Tensor, value: number): Tensor => concat([matrix, filled([1, matrix.shape[1]], value)]);
  const withColumn = (matrix: Tensor, value: number): Tensor =>
    concat([matrix, filled([matrix.shape[0], 1], value)], 1);
  const layers = energies.layers.toSpliced(
    -2,
    2,
    { Wz: Wz && withRow(Wz, 0), Wy: withRow(Wy, -1), offset: withColumn(offset, 1), gate },
    {
      ...output,
      Wz: withColumn(output.Wz as Tensor, UNTAGGED_ENERGY),
      gate: output.gate && withColumn(output.gate, 1),
    },
  );
  return { ...energies, layers };
}

/** The energies that predictions minimise: the trained ones, with the threshold as a price on each tag. */
function decidingEnergies(options: Options, { weights, isAlwaysTagged }: State, x: Tensor): Energies {
  const trained = energiesAt(labelArchitecture(options), weights, x);
  const price = filled([x.shape[0], tagCount(weights)], Math.log(options.threshold / (1 - options.threshold)));
  const priced = { ...trained, slope: trained.slope ? add(trained.slope, price) : price };
  return isAlwaysTagged ? withTagRequired(priced) : priced;
}

function predictSoft(options: Options, state: State, table: Table): Task<Tensor> {
  const batches = inChunks(table, state.scaling, (x) => decidingEnergies(options, state, x));
  return minimizers(batches, "cube", allocateOwned([table.rows, tagCount(state.weights)]));
}

function stateSchema(options: Options): v.GenericSchema {
  const sizes = v.object({ scaling: storedScaling(), weights: v.object({ Wy0: storedTensor(-1, -1) }) });
  return dependent(sizes, ({ scaling, weights }) => {
    const blueprint = labelBlueprint(labelArchitecture(options), alike(scaling.center.length), tagCount(weights));
    return v.strictObject({ scaling: storedScaling(), isAlwaysTagged: v.boolean(), weights: storedWeights(blueprint) });
  });
}

/**
 * Predicts a set of tags, by minimising an energy that is convex in them over the cube [0, 1]ᵏ. Its validation score
 * is F1, averaged over the rows.
 */
export class IcnnMultiLabel extends Model<Options, State, Data> {
  constructor(options?: IcnnMultiLabelOptions) {
    const schema = v.strictObject({
      ...networkOptionEntries([256]),
      dropout: dropoutOption(),
      convexIn: v.optional(v.picklist(["xy", "y"]), "y"),
      threshold: v.optional(
        numberWhere((value) => value > 0 && value < 1, "a number between 0 and 1"),
        0.25,
      ),
    });
    super({ name: "IcnnMultiLabel", data: ["X", "Y"], stateSchema }, readOptions(schema, options));
  }

  /** A row of zeros and ones for each row of `X`: `predictSoft`, rounded. */
  predict(X: Matrix): Tensor {
    this.fitted("predict");
    const { data, shape } = this.predictSoft(X);
    return new Tensor(data.map(isChosen), shape);
  }

  /** The exact minimiser of the energy over the cube, for each row of `X`. Most of its entries are 0 or 1. */
  predictSoft(X: Matrix): Tensor {
    const state = this.fitted("predictSoft");
    return runTask(predictSoft(this.options, state, readTable(X, "X", { columns: state.scaling.center.length })));
  }

  /** The convex function of the tags that `predictSoft` minimises, for one `x` in the caller's units. */
  energy(x: Vector): Icnn {
    const state = this.fitted("energy");
    const energies = decidingEnergies(this.options, state, scaledInput(x, "x", state.scaling));
    return new Icnn(plainLayers(energies, "x"), energies.activation);
  }

  protected *train({ data, validation, previous }: FitRequest<State, Data, unknown>): Task<State, FitProgress> {
    const { options } = this;
    const given = yield* readTagged(
      data,
      ["X", "Y"],
      previous?.scaling.center.length,
      previous && tagCount(previous.weights),
    );
    const { table, tags } = given;
    const heldOut =
      validation && (yield* readTagged(validation, ["validation[0]", "validation[1]"], table.columns, tags.columns));
    const isAlwaysTagged = given.isAlwaysTagged && (previous?.isAlwaysTagged ?? true);
    const statistics = yield* columnStatistics(table);
    const scaling = previous?.scaling ?? sparseAwareScaling(statistics);
    const random = new Random(options.seed);
    const share = options.dropout ?? usualDropout(table.columns, 0.35);
    const drop = dropout(share, table.columns, random);
    const dropFeatures = dropout(share, options.hidden.at(-1) as number, random);

    const weights = yield* fitWeights(options, {
      blueprint: labelBlueprint(labelArchitecture(options), spreadsOf(statistics, scaling), tags.columns),
      previous: previous?.weights,
      rows: table.rows,
      steps: 1500,
      maxEpochs: 100,
      random,
      loss(current, batch) {
        const energies = energiesAt(
          labelArchitecture(options),
          current,
          drop(scaledRows(table, batch, scaling)),
          dropFeatures,
        );
        return entropyMarginLoss(energies, tableRows(tags, batch));
      },
      validate:
        heldOut &&
        function* (current) {
          const soft = yield* predictSoft(options, { scaling, isAlwaysTagged, weights: current }, heldOut.table);
          return meanF1(soft, heldOut.tags);
        },
    });
    return { scaling, isAlwaysTagged, weights };
  }
}
