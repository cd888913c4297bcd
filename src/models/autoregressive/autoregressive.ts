import * as v from "valibot";
import { outOfRange } from "../../common/errors.js";
import { readOptions, seedOption, signalOption, wholeNumber } from "../../common/options.js";
import { Random } from "../../common/random.js";
import { runTask, runTaskAsync, type Task } from "../../common/task.js";
import { type Matrix, openSequences, type Table, type Vector } from "../../tensor/arguments.js";
import { Tensor } from "../../tensor/tensor.js";
import { checkFinite, type ReluNetwork } from "../convex-relu/units.js";
import { type FitProgress, type FitRequest, Model, type ModelKind } from "../model.js";
import { type Backtest, type BacktestOptions, backtest, backtestEntries } from "./backtest.js";
import {
  type AutoregressiveReport,
  type CovariateOptions,
  type Data,
  type Family,
  isBareSeries,
  type SequenceModel,
} from "./family.js";
import { forecasterFamily } from "./forecaster/forecaster.js";
import { type AutoregressiveOptions, NEEDS_FORECASTER, readSettings, type Settings } from "./options.js";
import { checkPathSize, type Forecast, forecastWith, readLevels, sampleRows } from "./paths.js";
import { plainFamily } from "./plain/plain.js";
import { positionsFamily } from "./positions/positions.js";

/** What `sample` draws. */
export interface SampleOptions {
  /** The length of each sequence, with its prefix. */
  length: number;
  /** The number of sequences. Default 1. */
  count?: number;
  /** The entries that every sequence begins with. Default: none. */
  prefix?: Vector;
  /** If the model was fitted with covariates: a row for each of the `length` entries. */
  covariates?: Matrix;
  /** Default: the model's own. */
  seed?: number;
}

/** The options of `forecast`. */
export interface ForecastOptions {
  /** The levels of the quantiles, from 0 to 1. Default: 0.1 and 0.9. */
  levels?: Vector;
  /** If the model was fitted with covariates: a row for each entry of the history, and then for each step. */
  covariates?: Matrix;
  /** The number of sampled paths. Default 1,000. A forecaster needs none. */
  paths?: number;
  /** Default: the model's own. */
  seed?: number;
}

/** The kind of fit that the settings ask for. */
function familyOf(settings: Settings): Family {
  if (settings.form === undefined) return forecasterFamily(settings);
  return settings.positions ? positionsFamily(settings) : plainFamily(settings);
}

function checkNotBare(sequences: unknown, name: string): void {
  if (!isBareSeries(sequences)) return;
  throw new TypeError(`${name} is one bare series; expected a list of series, so write [series] for a single one`);
}

function openList(sequences: unknown): Table {
  checkNotBare(sequences, "sequences");
  return openSequences(sequences, "sequences");
}

const KIND: ModelKind<Settings> = {
  name: "ConvexAutoregressive",
  data: ["sequences"],
  fitOptions: { covariates: v.optional(v.unknown()), validationCovariates: v.optional(v.unknown()) },
  stateSchema: (settings) => familyOf(settings).stateSchema(),
};

/**
 * Predicts each entry of a sequence from the earlier ones, with a network whose last stage is a convex program (after
 * Gupta, Bartan, Ergen and Pilanci). Under the squared loss it forecasts series with trends, seasons and covariates. Its
 * validation score is the accuracy of its predictions under the logistic loss, and their R² under the squared loss.
 */
export class ConvexAutoregressive extends Model<Settings, unknown, Data, CovariateOptions> {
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
  predict(sequences: Matrix, options?: Pick<CovariateOptions, "covariates">): Float64Array[] {
    const means = this.open("predict").predict(openList(sequences), this.readCall({}, options).covariates);
    return means.map((row, sequence) => checkFinite(row, `sequences[${sequence}]`));
  }

  /** The logarithm of each sequence's probability, or of its density in the caller's units, in nats. */
  logLikelihood(sequences: Matrix, options?: Pick<CovariateOptions, "covariates">): Float64Array {
    const model = this.open("logLikelihood");
    return checkFinite(model.logLikelihood(openList(sequences), this.readCall({}, options).covariates), "sequences");
  }

  /** New sequences, one a row. Each entry is drawn given the ones that were drawn before it. */
  sample(options: SampleOptions): Tensor {
    const model = this.open("sample");
    const entries = {
      length: wholeNumber(0),
      count: v.optional(wholeNumber(0), 1),
      prefix: v.optional(v.unknown(), []),
    };
    const given = this.readCall({ ...entries, seed: seedOption(this.options.seed) }, options);
    const { length, count, covariates } = given;
    const prefix = model.readPrefix(given.prefix, "options.prefix");
    if (length < prefix.length) throw outOfRange("options.length", length, `at least the prefix's ${prefix.length}`);
    checkPathSize("options.count × options.length", Math.max(count, 1) * Math.max(length, 1));
    const data = sampleRows(model, { prefix, covariates, random: new Random(given.seed) }, count, length);
    return new Tensor(checkFinite(data, "a sampled path"), [count, length]);
  }

  /** The distribution of the `steps` entries that follow `history`. */
  forecast(history: Vector, steps: number, options?: ForecastOptions): Forecast {
    const model = this.open("forecast");
    const prefix = model.readPrefix(history, "history");
    readOptions(wholeNumber(0), steps ?? null, "steps");
    const entries = { levels: v.optional(v.unknown()), paths: v.optional(wholeNumber(1)) };
    const given = this.readCall({ ...entries, seed: seedOption(this.options.seed) }, options);
    return forecastWith(model, { ...given, prefix, steps }, readLevels(given.levels));
  }

  /**
   * Tries the model's options on the ends of one series or several: from each origin it fits to what came before, and
   * forecasts. The model itself need not be fitted, and is left as it is.
   */
  backtest(sequences: Matrix | Vector, options: BacktestOptions): Backtest {
    const request = this.readCall(backtestEntries(), options);
    return runTask(backtest(this.family, sequences, request, this.options.seed), request.onProgress);
  }

  /** The same as `backtest`, while the event loop stays alive. */
  async backtestAsync(
    sequences: Matrix | Vector,
    options: BacktestOptions & { signal?: AbortSignal },
  ): Promise<Backtest> {
    const request = this.readCall({ ...backtestEntries(), signal: signalOption() }, options);
    return runTaskAsync(
      backtest(this.family, sequences, request, this.options.seed),
      request.onProgress,
      request.signal,
    );
  }

  /** The fitted ReLU network, whose inputs are the window, oldest entry first. The relaxed and hinge forms have none. */
  toNetwork(): ReluNetwork {
    return this.open("toNetwork").toNetwork();
  }

  protected train(request: FitRequest<unknown, Data, CovariateOptions>): Task<unknown, FitProgress> {
    checkNotBare(request.data[0], "sequences");
    checkNotBare(request.validation?.[0], "validation[0]");
    this.checkCovariates(request.extra.covariates ?? request.extra.validationCovariates);
    return this.family.train(request);
  }

  /** A method's own options, and `covariates`. */
  private readCall<Entries extends v.ObjectEntries>(entries: Entries, options: unknown) {
    const given = readOptions(v.strictObject({ ...entries, covariates: v.optional(v.unknown()) }), options);
    this.checkCovariates((options as CovariateOptions | undefined)?.covariates);
    return given;
  }

  private checkCovariates(covariates: unknown): void {
    if (covariates === undefined || this.options.form === undefined) return;
    throw new TypeError(`options.covariates is given, but ${NEEDS_FORECASTER}`);
  }

  private open(method: string): SequenceModel {
    return this.family.open(this.fitted(method));
  }
}
