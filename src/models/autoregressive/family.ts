/** What each kind of fit gives to `ConvexAutoregressive`, which reads the arguments and hands the work on. */
import type * as v from "valibot";
import type { Random } from "../../common/random.js";
import type { Task } from "../../common/task.js";
import type { Matrix, Table } from "../../tensor/arguments.js";
import type { ConvexReluReport } from "../convex-relu/fit.js";
import type { ReluNetwork } from "../convex-relu/units.js";
import type { FitProgress, FitRequest } from "../model.js";

/** How a fit ended. */
export interface AutoregressiveReport extends ConvexReluReport {
  /** In words, the weights that `status` and `lowerBound` are about, and what they take as fixed. */
  covers: string;
}

export type Data = [sequences: Matrix];

/** Free-running continuations of a sequence, in which each entry is drawn given the ones that were drawn before it. */
export interface PathRequest {
  prefix: Float64Array;
  paths: number;
  steps: number;
  random: Random;
  /** Gets each new entry, and the mean that it was drawn about, in the caller's units. */
  visit(path: number, step: number, value: number, mean: number): void;
}

/** A fitted model. The entries of a `Table` are not yet checked; the caller checks that the results are finite. */
export interface SequenceModel {
  report: AutoregressiveReport;
  predict(sequences: Table): Float64Array[];
  logLikelihood(sequences: Table): Float64Array;
  /** Reads and checks the entries that paths go on from. */
  readPrefix(value: unknown, name: string): Float64Array;
  drawPaths(request: PathRequest): void;
  /** Throws a TypeError that says why, if the fit is no two-layer ReLU network. */
  toNetwork(): ReluNetwork;
}

/** One kind of fit, under settings that it was made with. Its state is plain data, which files store. */
export interface Family<State = unknown> {
  stateSchema(): v.GenericSchema;
  train(request: FitRequest<State, Data, unknown>): Task<State, FitProgress>;
  /** Called for each use of the model, so it must be cheap. */
  open(state: State): SequenceModel;
}
