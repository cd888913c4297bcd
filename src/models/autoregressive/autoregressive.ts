import * as v from "valibot";
import { outOfRange } from "../../common/errors.js";
import { nonNegativeNumber, positiveNumber, readOptions, seedOption, wholeNumber } from "../../common/options.js";
import { Random } from "../../common/random.js";
import { runTask, type Task } from "../../common/task.js";
import { type Matrix, openSequences, readVector, type Vector } from "../../tensor/arguments.js";
import { Tensor } from "../../tensor/tensor.js";
import { type ConvexReluReport, type Fitted, fitNetwork, meanSquaredError, storedReport } from "../convex-relu/fit.js";
import { storedNetwork } from "../convex-relu/network.js";
import {
  type ConvexReluOptions,
  type ConvexReluSettings,
  checkSettings,
  convexReluEntries,
  isGatedForm,
} from "../convex-relu/options.js";
import { checkFinite, type ReluNetwork, reluNetworkOf, reportOf, unscaled } from "../convex-relu/units.js";
import type { Scaling } from "../data/standardize.js";
import { type FitProgress, type FitRequest, Model, type ModelKind } from "../model.js";
import { storedScaling } from "../state-schemas.js";
import { datasetOf, seriesScaling } from "./datasets.js";
import { checkPathSize, drawPaths, quantileOf, readPrefix } from "./paths.js";
import { type Encoding, forEachPiece } from "./pieces.js";
import { createPredictor, type Predictor } from "./predictor.js";
import { type ContextWindow, Layout, windowOption } from "./window.js";

/** The options of `ConvexAutoregressive`. */
export interface AutoregressiveOptions extends ConvexReluOptions {
  /** The earlier entries that a prediction sees. Default: the previous 10. */
  window?: ContextWindow;
}

/** What `sample` draws. */
export interface SampleOptions {
  /** The length of each sequence, with its prefix. */
  length: number;
  /** The number of sequences. Default 1. */
  count?: number;
  /** The entries that every sequence begins with. Default: none. */
  prefix?: Vector;
  /** Default: the model's own. */
  seed?: number;
}

/** The options of `forecast`. */
export interface ForecastOptions {
  /** The levels of the quantiles, from 0 to 1. Default: 0.1 and 0.9. */
  levels?: Vector;
  /** The number of sampled paths. Default 1,000. */
  paths?: number;
  /** Default: the model's own. */
  seed?: number;
}

/** What `forecast` returns. */
export interface Forecast {
  /** One value a step. */
  mean: Float64Array;
  /** One row a level, and one column a step. */
  quantiles: Tensor;
}

type Settings = ConvexReluSettings & { window: ContextWindow };
type Data = [sequences: Matrix];

interface State extends Fitted {
  /** That of the one variable. Data under the logistic loss stays as it is. */
  scaling: Scaling;
  /** The deviation of the Gaussian noise, in standardised units; 0 under the logistic loss. */
  noise: number;
}

/** Keeps the likelihood finite where a series is fitted without error. */
const MIN_NOISE = 1e-6;

const KIND: ModelKind<Settings> = {
  name: "ConvexAutoregressive",
  data: ["sequences"],
  stateSchema: ({ form, loss, window }) =>
    v.strictObject({
      scaling: storedScaling(1),
      noise: loss === "squared" ? positiveNumber() : nonNegativeNumber(),
      network: storedNetwork(isGatedForm(form), new Layout(window).lags.length + 1),
      report: storedReport(),
    }),
};

/**
 * Predicts each entry of a sequence from a window of earlier ones, with a two-layer network that is fitted through its
 * convex program (Gupta, Bartan, Ergen and Pilanci). Its validation score is the accuracy of those predictions under
 * the logistic loss, and their R² under the squared loss.
 */
export class ConvexAutoregressive extends Model<Settings, State, Data> {
  private readonly layout: Layout;

  constructor(options?: AutoregressiveOptions) {
    const schema = v.strictObject({ window: windowOption(), ...convexReluEntries("logistic", "relaxed") });
    super(KIND, checkSettings(readOptions(schema, options)));
    this.layout = new Layout(this.options.window);
  }

  /** How the fit ended. */
  get report(): ConvexReluReport {
    const state = this.fitted("report");
    return reportOf(state, state.scaling);
  }

  /** For each sequence, the mean of each entry given the true ones before it. */
  predict(sequences: Matrix): Float64Array[] {
    const { encoding, predictor } = this.prepare("predict");
    const [center, scale] = [encoding.scaling.center[0], encoding.scaling.scale[0]];
    const table = openSequences(sequences, "sequences");
    const means = Array.from({ length: table.rows }, (_, sequence) => new Float64Array(table.rowLength(sequence)));
    runTask(
      forEachPiece(table, encoding, (piece) => {
        const out = means[piece.sequence];
        predictor.look(piece);
        for (let i = 0; i < piece.count; i++) out[piece.first + i] = center + scale * predictor.mean(i);
      }),
    );
    return means.map((row, sequence) => checkFinite(row, `sequences[${sequence}]`));
  }

  /** The logarithm of each sequence's probability, or of its density in the caller's units, in nats. */
  logLikelihood(sequences: Matrix): Float64Array {
    const { encoding, predictor } = this.prepare("logLikelihood");
    const table = openSequences(sequences, "sequences");
    const totals = new Float64Array(table.rows);
    runTask(
      forEachPiece(table, encoding, (piece) => {
        const { cells, places, count } = piece;
        predictor.look(piece);
        let total = 0;
        for (let i = 0; i < count; i++) total += predictor.logDensity(i, cells[places[i]]);
        totals[piece.sequence] += total;
      }),
    );
    return checkFinite(totals, "sequences");
  }

  /** New sequences, one a row. Each entry is drawn given the ones that were drawn before it. */
  sample(options: SampleOptions): Tensor {
    const { encoding, predictor } = this.prepare("sample");
    const entries = {
      length: wholeNumber(0),
      count: v.optional(wholeNumber(0), 1),
      prefix: v.optional(v.unknown(), []),
    };
    const given = readOptions(v.strictObject({ ...entries, seed: seedOption(this.options.seed) }), options);
    const { length, count } = given;
    const prefix = readPrefix(given.prefix, "options.prefix", encoding);
    if (length < prefix.length) throw outOfRange("options.length", length, `at least the prefix's ${prefix.length}`);
    checkPathSize("options.count × options.length", Math.max(count, 1) * Math.max(length, 1));
    const data = new Float64Array(count * length);
    for (let path = 0; path < count; path++) data.set(prefix, path * length);
    drawPaths(encoding, predictor, {
      prefix,
      paths: count,
      steps: length - prefix.length,
      random: new Random(given.seed),
      visit(path, step, value) {
        data[path * length + prefix.length + step] = value;
      },
    });
    return new Tensor(checkFinite(data, "a sampled path"), [count, length]);
  }

  /** The distribution of the `steps` entries that follow `history`, from sampled paths. */
  forecast(history: Vector, steps: number, options?: ForecastOptions): Forecast {
    const { encoding, predictor } = this.prepare("forecast");
    const prefix = readPrefix(history, "history", encoding);
    readOptions(wholeNumber(0), steps ?? null, "steps");
    const entries = { levels: v.optional(v.unknown(), [0.1, 0.9]), paths: v.optional(wholeNumber(1), 1000) };
    const { paths, seed, ...given } = readOptions(
      v.strictObject({ ...entries, seed: seedOption(this.options.seed) }),
      options,
    );
    const levels = readVector(given.levels, "options.levels");
    const bad = levels.findIndex((level) => level < 0 || level > 1);
    if (bad >= 0) throw outOfRange(`options.levels[${bad}]`, levels[bad], "a number from 0 to 1");

    const values = new Float64Array(checkPathSize("steps × options.paths", steps * paths));
    const mean = new Float64Array(steps);
    drawPaths(encoding, predictor, {
      prefix,
      paths,
      steps,
      random: new Random(seed),
      visit(path, step, value, conditionalMean) {
        values[step * paths + path] = value;
        // The same expectation as the values', without the last step's noise.
        mean[step] += conditionalMean / paths;
      },
    });
    const quantiles = new Float64Array(levels.length * steps);
    for (let step = 0; step < steps; step++) {
      const sorted = values.subarray(step * paths, (step + 1) * paths).sort();
      for (const [k, level] of levels.entries()) quantiles[k * steps + step] = quantileOf(sorted, level);
    }
    return { mean: checkFinite(mean, "a sampled path"), quantiles: new Tensor(quantiles, [levels.length, steps]) };
  }

  /** The fitted ReLU network, whose inputs are the window, oldest entry first. The relaxed and hinge forms have none. */
  toNetwork(): ReluNetwork {
    const state = this.fitted("toNetwork");
    const forEachInput = ([value]: Float64Array): Float64Array => new Float64Array(this.layout.lags.length).fill(value);
    const inputs = { center: forEachInput(state.scaling.center), scale: forEachInput(state.scaling.scale) };
    return reluNetworkOf(state, this.options.form, inputs, state.scaling);
  }

  protected *train({ data, validation, previous }: FitRequest<State, Data, unknown>): Task<State, FitProgress> {
    const { loss } = this.options;
    const table = openSequences(data[0], "sequences");
    const scaling = previous?.scaling ?? (loss === "squared" ? yield* seriesScaling(table) : unscaled());
    const encoding = { layout: this.layout, loss, scaling };
    const dataset = yield* datasetOf(table, encoding);
    const heldOut = validation && (yield* datasetOf(openSequences(validation[0], "validation[0]"), encoding));
    const fitted = yield* fitNetwork(this.options, dataset, heldOut, previous?.network);
    if (loss === "logistic") return { scaling, noise: 0, ...fitted };
    const variance = yield* meanSquaredError(fitted.network, dataset);
    return { scaling, noise: Math.max(Math.sqrt(variance), MIN_NOISE), ...fitted };
  }

  private prepare(method: string): { encoding: Encoding; predictor: Predictor } {
    const { scaling, network, noise } = this.fitted(method);
    const encoding = { layout: this.layout, loss: this.options.loss, scaling };
    return { encoding, predictor: createPredictor(encoding, network, noise) };
  }
}
