import * as v from "valibot";
import { outOfRange } from "../../common/errors.js";
import { readOptions, seedOption, wholeNumber } from "../../common/options.js";
import { Random } from "../../common/random.js";
import type { Task } from "../../common/task.js";
import { type Matrix, openSequences, readVector, type Vector } from "../../tensor/arguments.js";
import { Tensor } from "../../tensor/tensor.js";
import { checkFinite, type ReluNetwork } from "../convex-relu/units.js";
import { type FitProgress, type FitRequest, Model, type ModelKind } from "../model.js";
import type { AutoregressiveReport, Data, Family, SequenceModel } from "./family.js";
import { type AutoregressiveOptions, readSettings, type Settings } from "./options.js";
import { checkPathSize, sampleRows, summarizePaths } from "./paths.js";
import { plainFamily } from "./plain/plain.js";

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

/** The kind of fit that the settings ask for. */
function familyOf(settings: Settings): Family {
  return plainFamily(settings);
}

const KIND: ModelKind<Settings> = {
  name: "ConvexAutoregressive",
  data: ["sequences"],
  stateSchema: (settings) => familyOf(settings).stateSchema(),
};

/**
 * Predicts each entry of a sequence from a window of earlier ones, with a two-layer network that is fitted through its
 * convex program (Gupta, Bartan, Ergen and Pilanci). Its validation score is the accuracy of those predictions under
 * the logistic loss, and their R² under the squared loss.
 */
export class ConvexAutoregressive extends Model<Settings, unknown, Data> {
  private readonly family: Family;

  constructor(options?: AutoregressiveOptions) {
    super(KIND, readSettings(options));
    this.family = familyOf(this.options);
  }

  /** How the fit ended, and what its certificate covers. */
  get report(): AutoregressiveReport {
    return this.open("report").report;
  }

  /** For each sequence, the mean of each entry given the true ones before it. */
  predict(sequences: Matrix): Float64Array[] {
    const means = this.open("predict").predict(openSequences(sequences, "sequences"));
    return means.map((row, sequence) => checkFinite(row, `sequences[${sequence}]`));
  }

  /** The logarithm of each sequence's probability, or of its density in the caller's units, in nats. */
  logLikelihood(sequences: Matrix): Float64Array {
    return checkFinite(this.open("logLikelihood").logLikelihood(openSequences(sequences, "sequences")), "sequences");
  }

  /** New sequences, one a row. Each entry is drawn given the ones that were drawn before it. */
  sample(options: SampleOptions): Tensor {
    const model = this.open("sample");
    const entries = {
      length: wholeNumber(0),
      count: v.optional(wholeNumber(0), 1),
      prefix: v.optional(v.unknown(), []),
    };
    const given = readOptions(v.strictObject({ ...entries, seed: seedOption(this.options.seed) }), options);
    const { length, count } = given;
    const prefix = model.readPrefix(given.prefix, "options.prefix");
    if (length < prefix.length) throw outOfRange("options.length", length, `at least the prefix's ${prefix.length}`);
    checkPathSize("options.count × options.length", Math.max(count, 1) * Math.max(length, 1));
    const data = sampleRows(model, prefix, count, length, new Random(given.seed));
    return new Tensor(checkFinite(data, "a sampled path"), [count, length]);
  }

  /** The distribution of the `steps` entries that follow `history`, from sampled paths. */
  forecast(history: Vector, steps: number, options?: ForecastOptions): Forecast {
    const model = this.open("forecast");
    const prefix = model.readPrefix(history, "history");
    readOptions(wholeNumber(0), steps ?? null, "steps");
    const entries = { levels: v.optional(v.unknown(), [0.1, 0.9]), paths: v.optional(wholeNumber(1), 1000) };
    const { paths, seed, ...given } = readOptions(
      v.strictObject({ ...entries, seed: seedOption(this.options.seed) }),
      options,
    );
    const levels = readVector(given.levels, "options.levels");
    const bad = levels.findIndex((level) => level < 0 || level > 1);
    if (bad >= 0) throw outOfRange(`options.levels[${bad}]`, levels[bad], "a number from 0 to 1");

    const { mean, quantiles } = summarizePaths(model, { prefix, paths, steps, random: new Random(seed) }, levels);
    return { mean: checkFinite(mean, "a sampled path"), quantiles: new Tensor(quantiles, [levels.length, steps]) };
  }

  /** The fitted ReLU network, whose inputs are the window, oldest entry first. The relaxed and hinge forms have none. */
  toNetwork(): ReluNetwork {
    return this.open("toNetwork").toNetwork();
  }

  protected train(request: FitRequest<unknown, Data, unknown>): Task<unknown, FitProgress> {
    return this.family.train(request);
  }

  private open(method: string): SequenceModel {
    return this.family.open(this.fitted(method));
  }
}
