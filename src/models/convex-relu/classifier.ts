import * as v from "valibot";
import { readOptions } from "../../common/options.js";
import { runTask, type Task } from "../../common/task.js";
import { LOSSES } from "../../solvers/proximal/loss-table.js";
import { type Matrix, readTable } from "../../tensor/arguments.js";
import { Tensor } from "../../tensor/tensor.js";
import { readExamples, type SampleWeights, sampleWeightEntries } from "../data/examples.js";
import {
  bestClasses,
  classesOf,
  classIndices,
  type Label,
  type Labels,
  readLabels,
  storedClasses,
} from "../data/labels.js";
import type { RowSource } from "../data/rows.js";
import { accuracy } from "../data/scores.js";
import { scaledTable, sparseAwareScaling } from "../data/standardize.js";
import { inputStatistics } from "../data/statistics.js";
import { type FitProgress, type FitRequest, Model } from "../model.js";
import { dependent, storedScaling } from "../state-schemas.js";
import { defaultForm, fitNetwork, storedReport } from "./fit.js";
import { type Network, storedNetwork } from "./network.js";
import {
  type ConvexReluOptions,
  type ConvexReluSettings,
  checkSettings,
  formSchema,
  isGatedForm,
  type NetworkForm,
  networkEntries,
} from "./options.js";
import {
  type ConvexReluTableReport,
  datasetOf,
  keptScaling,
  outputsOn,
  type TableState,
  tableReport,
} from "./table.js";
import { findTails, storedTails, type Tail, withTails } from "./tails.js";
import { checkFinite } from "./units.js";

/** The options of `ConvexReluClassifier`: those of `ConvexReluNet`, but for the loss. */
export interface ConvexReluClassifierOptions extends Omit<ConvexReluOptions, "loss" | "form"> {
  /** Default: `"exact"`, or `"relaxed"` where the table is too large for that. */
  form?: NetworkForm;
}

type Settings = Omit<ConvexReluSettings, "loss" | "form"> & { form?: NetworkForm };
type Data = [X: Matrix, labels: Labels];

interface State extends TableState {
  classes: Label[];
  form: NetworkForm;
  tails: Tail[];
}

/** A table as the network sees it. */
function inputsOf(table: RowSource, { inputScaling, tails }: Pick<State, "inputScaling" | "tails">): RowSource {
  return withTails(scaledTable(table, inputScaling), tails);
}

/** The number of outputs under the softmax loss. Two classes need only their difference, under the logistic loss. */
function softmaxOutputs(classes: Label[]): number | undefined {
  return classes.length > 2 ? classes.length : undefined;
}

function stateSchema(): v.GenericSchema {
  const sizes = { inputScaling: storedScaling(), classes: storedClasses(), form: formSchema() };
  return dependent(v.object(sizes), ({ inputScaling, classes, form }) => {
    const network = storedNetwork(isGatedForm(form), inputScaling.center.length + 1, softmaxOutputs(classes));
    return v.strictObject({
      ...sizes,
      tails: storedTails(inputScaling.center.length),
      network,
      report: storedReport(),
    });
  });
}

/** Each class's probability, row after row. */
function* probabilitiesOn(network: Network, inputs: RowSource, classes: Label[]): Task<Float64Array> {
  const { rows } = inputs;
  if (classes.length === 1) return new Float64Array(rows).fill(1);
  const logits = yield* outputsOn(network, inputs, softmaxOutputs(classes));
  const all = classes.length > 2 ? logits : new Float64Array(2 * rows).map((_, at) => (at % 2) * logits[at >> 1]);
  return checkFinite(LOSSES.softmax.toMeans(all, rows), "X");
}

/**
 * A two-layer ReLU network for any number of classes, fitted through one convex program under the softmax loss. It
 * scales the columns and chooses its penalty on held-out rows. Its validation score is the share of rows it gets right.
 */
export class ConvexReluClassifier extends Model<Settings, State, Data, SampleWeights> {
  constructor(options?: ConvexReluClassifierOptions) {
    const schema = v.strictObject({ form: v.optional(formSchema()), ...networkEntries() });
    const kind = {
      name: "ConvexReluClassifier",
      data: ["X", "labels"],
      fitOptions: sampleWeightEntries(),
      stateSchema,
    };
    super(kind, checkSettings(readOptions(schema, options)));
  }

  /** The distinct labels of the training data, in ascending order. */
  get classes(): Label[] {
    return [...this.fitted("classes").classes];
  }

  /** How the fit ended, and what it chose. */
  get report(): ConvexReluTableReport {
    const state = this.fitted("report");
    return tableReport(state.report, state, state.form);
  }

  /** The likeliest label for each row of `X`. */
  predict(X: Matrix): Label[] {
    const { classes } = this.fitted("predict");
    return bestClasses(this.predictSoft(X).data, classes);
  }

  /** A row of probabilities for each row of `X`, in the order of `classes`. */
  predictSoft(X: Matrix): Tensor {
    const state = this.fitted("predictSoft");
    const { network, inputScaling, classes } = state;
    const table = readTable(X, "X", { columns: inputScaling.center.length });
    const probabilities = runTask(probabilitiesOn(network, inputsOf(table, state), classes));
    return new Tensor(probabilities, [table.rows, classes.length]);
  }

  protected *train(request: FitRequest<State, Data, SampleWeights>): Task<State, FitProgress> {
    const { previous } = request;
    const reader = { name: "labels", read: readLabels };
    const { training, validation } = yield* readExamples(request, reader, previous?.inputScaling.center.length);
    const classes = previous?.classes ?? classesOf(training.targets);
    yield;
    const truth = classIndices(training.targets, classes);
    const statistics = yield* inputStatistics(training.table, training.sampleWeights);
    const fresh = sparseAwareScaling(statistics);
    const kept = keptScaling(previous?.inputScaling, fresh, statistics);
    const [inputScaling, earlier] = kept ? [kept, previous] : [fresh, undefined];
    const tails =
      earlier?.tails ??
      (yield* findTails(scaledTable(training.table, fresh), statistics, fresh, training.sampleWeights));
    const reading = { inputScaling, tails };

    const dataset = {
      ...datasetOf(inputsOf(training.table, reading), training, (row) => truth[row]),
      classes: softmaxOutputs(classes),
    };
    const form = this.options.form ?? earlier?.form ?? defaultForm(this.options, dataset);
    const validate =
      validation &&
      function* (network: Network): Task<number> {
        const probabilities = yield* probabilitiesOn(network, inputsOf(validation.table, reading), classes);
        return accuracy(bestClasses(probabilities, classes), validation.targets);
      };
    const settings = { ...this.options, form, loss: dataset.classes ? "softmax" : "logistic" } as const;
    return {
      inputScaling,
      classes,
      form,
      tails,
      ...(yield* fitNetwork(settings, dataset, validate, earlier?.network)),
    };
  }
}
