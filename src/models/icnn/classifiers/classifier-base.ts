import * as v from "valibot";
import { Random } from "../../../common/random.js";
import { runTask, type Task } from "../../../common/task.js";
import { type Matrix, readTable, type Table } from "../../../tensor/arguments.js";
import type { Tensor } from "../../../tensor/tensor.js";
import {
  bestClasses,
  classesOf,
  classIndices,
  type Label,
  type Labels,
  readLabels,
  storedClasses,
} from "../../data/labels.js";
import { type Scaling, scaledRows, sparseAwareScaling, spreadsOf } from "../../data/standardize.js";
import { columnStatistics } from "../../data/statistics.js";
import { type FitProgress, type FitRequest, Model } from "../../model.js";
import { dependent, storedScaling } from "../../state-schemas.js";
import { alike, type Blueprint, storedWeights } from "../../training/blueprint.js";
import {
  dropout,
  type Fit,
  fitWeights,
  type NetworkOptions,
  readExamples,
  type Settled,
  usualDropout,
} from "../../training/fitting.js";
import type { Weights } from "../../training/loop.js";

/** The options of `MlpClassifier`, which `IcnnClassifier` has too. `hidden` defaults to `[200, 200]`. */
export interface ClassifierOptions extends NetworkOptions {
  /** The share of each row's inputs that a training step replaces with their means. The default grows with the columns. */
  dropout?: number;
}

type Data = [X: Matrix, labels: Labels];

export interface ClassifierState {
  scaling: Scaling;
  classes: Label[];
  weights: Weights;
}

/** What sets one classifier apart from another. */
export interface ClassifierNetwork extends Pick<Fit, "rowCost"> {
  blueprint(spreads: Float64Array, classes: number): Blueprint;
  /** The mean loss on scaled rows, whose classes are given by number. */
  loss(weights: Weights, x: Tensor, truth: Int32Array, classes: number): Tensor;
  /** A point of the simplex for each row. */
  predictSoft(state: ClassifierState, table: Table): Task<Tensor>;
}

function* readData([X, labels]: Data, names: string[], columns?: number): Task<{ table: Table; labels: Label[] }> {
  const table = yield* readExamples(X, names[0], columns);
  return { table, labels: readLabels(labels, names[1], table.rows) };
}

function stateSchema(network: ClassifierNetwork): v.GenericSchema {
  const sizes = { scaling: storedScaling(), classes: storedClasses() };
  return dependent(v.object(sizes), ({ scaling, classes }) => {
    const blueprint = network.blueprint(alike(scaling.center.length), classes.length);
    return v.strictObject({ ...sizes, weights: storedWeights(blueprint) });
  });
}

/** What both classifiers share. Their validation score is the share of rows that they get right. */
export abstract class Classifier<Options extends Settled<ClassifierOptions>> extends Model<
  Options,
  ClassifierState,
  Data
> {
  private readonly network: ClassifierNetwork;

  protected constructor(name: string, options: Options, network: ClassifierNetwork) {
    super({ name, data: ["X", "labels"], stateSchema: () => stateSchema(network) }, options);
    this.network = network;
  }

  /** The distinct labels of the training data, in ascending order. */
  get classes(): Label[] {
    return [...this.fitted("classes").classes];
  }

  /** The label for each row of `X`: the class with the greatest entry in `predictSoft`. */
  predict(X: Matrix): Label[] {
    const { classes } = this.fitted("predict");
    return bestClasses(this.predictSoft(X).data, classes);
  }

  /** A point of the simplex for each row of `X`, with its entries in the order of `classes`. */
  predictSoft(X: Matrix): Tensor {
    const state = this.fitted("predictSoft");
    return runTask(this.network.predictSoft(state, readTable(X, "X", { columns: state.scaling.center.length })));
  }

  protected *train({
    data,
    validation,
    previous,
  }: FitRequest<ClassifierState, Data, unknown>): Task<ClassifierState, FitProgress> {
    const { network, options } = this;
    const { table, labels } = yield* readData(data, ["X", "labels"], previous?.scaling.center.length);
    const heldOut = validation && (yield* readData(validation, ["validation[0]", "validation[1]"], table.columns));
    const classes = previous?.classes ?? classesOf(labels);
    yield;
    const truth = classIndices(labels, classes);
    const statistics = yield* columnStatistics(table);
    const scaling = previous?.scaling ?? sparseAwareScaling(statistics);
    const random = new Random(options.seed);
    const drop = dropout(options.dropout ?? usualDropout(table.columns, 0.1), table.columns, random);

    const weights = yield* fitWeights(options, {
      blueprint: network.blueprint(spreadsOf(statistics, scaling), classes.length),
      previous: previous?.weights,
      rows: table.rows,
      rowCost: network.rowCost,
      steps: 1500,
      maxEpochs: 300,
      random,
      loss(current, batch) {
        const x = drop(scaledRows(table, batch, scaling));
        return network.loss(
          current,
          x,
          batch.map((row) => truth[row]),
          classes.length,
        );
      },
      validate:
        heldOut &&
        function* (current) {
          const soft = yield* network.predictSoft({ scaling, classes, weights: current }, heldOut.table);
          const right = bestClasses(soft.data, classes).filter((label, row) => label === heldOut.labels[row]);
          return right.length / heldOut.table.rows;
        },
    });
    return { scaling, classes, weights };
  }
}
