import * as v from "valibot";
import { callback, readOptions, signalOption } from "../common/options.js";
import { runTask, runTaskAsync, type Task } from "../common/task.js";

/** What a fit tells `onProgress`. */
export interface FitProgress {
  /** The share of the work that is done. It never falls, and ends at 1. */
  fraction: number;
  /** The loss on the latest batch, or the objective of a convex program. */
  loss: number;
  /** For a convex program, `objective − lowerBound` relative to the objective. */
  gap?: number;
  /** For mini-batch training, the number of passes over the data so far, with its fraction. */
  epoch?: number;
  /** The score on the `validation` data, whenever it has just been measured. Each model's page names its score. */
  validation?: number;
}

/** The last argument of `fit`. */
export interface FitOptions<Data extends unknown[]> {
  /** Called many times during the fit. An error that it throws ends the fit and leaves the model as it was. */
  onProgress?: (progress: FitProgress) => void;
  /** Held-out data, as the data arguments in an array. It is only scored, and does not change the fit. */
  validation?: Data;
  /** Go on from the model's present fit, if it has one. Default: start afresh. */
  warmStart?: boolean;
}

/** The last argument of `fitAsync`. */
export interface AsyncFitOptions<Data extends unknown[]> extends FitOptions<Data> {
  /** Aborting rejects the promise with the signal's reason and leaves the model as it was. */
  signal?: AbortSignal;
}

/** What a model's `train` gets. The data is as the caller gave it, not yet read. */
export interface FitRequest<State, Data extends unknown[], Extra> {
  data: Data;
  validation: Data | undefined;
  /** The present state, under `warmStart`. It must not be changed. */
  previous: State | undefined;
  /** The model's own options of `fit`. */
  extra: Extra;
}

/** What sets one kind of model apart, for errors, for reading the arguments of `fit` and for reading files. */
export interface ModelKind<Options> {
  /** The class's name, which a minifier may take from the class itself. */
  name: string;
  /** The names of the data arguments. */
  data: readonly string[];
  /** The schemas of the model's own options of `fit`. */
  fitOptions?: v.ObjectEntries;
  /** The states that a model with these options can work with. `loadModel` refuses any other. */
  stateSchema(options: Options): v.GenericSchema;
  /** Turns the options and state of a version 1 file into today's. They are not yet checked. */
  fromVersion1?(stored: { options: unknown; state: unknown }): { options: unknown; state: unknown };
}

/**
 * What all models share. A model is its options and, once fitted, a state of plain data: JSON values, Float64Arrays
 * and tensors. A fit builds a new state, and the model takes it only when the fit has succeeded.
 */
export abstract class Model<Options, State, Data extends unknown[], Extra = unknown> {
  /** @internal */
  readonly kind: ModelKind<Options>;
  /** The constructor's options, with their defaults. */
  readonly options: Readonly<Options>;
  /** @internal Never changed in place, so that caches may be keyed by it. */
  state: State | undefined;

  protected constructor(kind: ModelKind<Options>, options: Options) {
    this.kind = kind;
    this.options = Object.freeze(options);
  }

  /** Fits the model to the data and returns it. */
  fit(...args: [...data: Data, options?: FitOptions<Data> & Extra]): this {
    const { task, onProgress } = this.begin(args, {});
    this.state = runTask(task, onProgress);
    return this;
  }

  /** The same fit as `fit`, while the event loop stays alive. Leave the data unchanged until it has settled. */
  async fitAsync(...args: [...data: Data, options?: AsyncFitOptions<Data> & Extra]): Promise<this> {
    const { task, onProgress, signal } = this.begin(args, { signal: signalOption() });
    this.state = await runTaskAsync(task, onProgress, signal);
    return this;
  }

  /** Reads the data and builds a new state, without touching the model. */
  protected abstract train(request: FitRequest<State, Data, Extra>): Task<State, FitProgress>;

  /** @internal The state, for a method that needs a fitted model. */
  fitted(method: string): State {
    if (this.state !== undefined) return this.state;
    throw new TypeError(`${method}: this ${this.kind.name} is not fitted; expected a call to fit first`);
  }

  private begin(args: unknown[], entries: v.ObjectEntries): AsyncFitOptions<Data> & { task: Task<State, FitProgress> } {
    const names = this.kind.data;
    const isData = (value: unknown): boolean => Array.isArray(value) && value.length === names.length;
    const schema = v.strictObject({
      onProgress: v.optional(callback<FitProgress>()),
      validation: v.optional(v.custom(isData, `[${names.join(", ")}]`)),
      warmStart: v.optional(v.boolean("true or false")),
      ...this.kind.fitOptions,
      ...entries,
    });
    const options = readOptions(schema, args[names.length]) as AsyncFitOptions<Data>;
    const { onProgress, validation, warmStart, signal, ...extra } = options;
    const task = this.train({
      data: args.slice(0, names.length) as Data,
      validation,
      previous: warmStart ? this.state : undefined,
      extra: extra as Extra,
    });
    return { task, onProgress, signal };
  }
}
