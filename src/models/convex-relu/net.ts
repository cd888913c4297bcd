import * as v from "valibot";
import { checkNotEmpty } from "../../common/errors.js";
import { readOptions } from "../../common/options.js";
import { runTask, type Task } from "../../common/task.js";
import { readTargets } from "../../solvers/proximal/problem.js";
import { type Matrix, readLargeTable, readTable, type Table, type Vector } from "../../tensor/arguments.js";
import { Tensor } from "../../tensor/tensor.js";
import { type Scaling, standardScaling } from "../data/standardize.js";
import { columnStatistics } from "../data/statistics.js";
import { type FitProgress, type FitRequest, Model, type ModelKind } from "../model.js";
import { dependent, storedScaling } from "../state-schemas.js";
import type { Dataset, Rows } from "./dataset.js";
import { type ConvexReluReport, type Fitted, fitNetwork, storedReport } from "./fit.js";
import { storedNetwork, writeOutputs } from "./network.js";
import {
  type ConvexReluOptions,
  type ConvexReluSettings,
  checkSettings,
  convexReluEntries,
  isGatedForm,
} from "./options.js";
import { checkFinite, meanOf, type ReluNetwork, reluNetworkOf, reportOf, unscaled } from "./units.js";

interface State extends Fitted {
  inputScaling: Scaling;
  targetScaling: Scaling;
}

type Data = [X: Matrix, y: Vector];

const KIND: ModelKind<ConvexReluSettings> = {
  name: "ConvexReluNet",
  data: ["X", "y"],
  stateSchema: ({ form }) =>
    dependent(v.object({ inputScaling: storedScaling() }), ({ inputScaling }) =>
      v.strictObject({
        inputScaling: storedScaling(),
        targetScaling: storedScaling(1),
        network: storedNetwork(isGatedForm(form), inputScaling.center.length + 1),
        report: storedReport(),
      }),
    ),
};

function rowsOf(table: Table, { center, scale }: Scaling): Rows {
  return {
    count: table.rows,
    width: center.length + 1,
    write(row, out, start) {
      table.copyRow(row, out, start);
      for (let j = 0; j < center.length; j++) out[start + j] = (out[start + j] - center[j]) / scale[j];
    },
  };
}

/**
 * A two-layer ReLU network for a table, fitted through its convex program. It standardises the columns and adds a bias,
 * so raw data works. Its validation score is R² under the squared loss, and accuracy under the logistic loss.
 */
export class ConvexReluNet extends Model<ConvexReluSettings, State, Data> {
  constructor(options?: ConvexReluOptions) {
    super(KIND, checkSettings(readOptions(v.strictObject(convexReluEntries("squared", "exact")), options)));
  }

  /** How the fit ended. */
  get report(): ConvexReluReport {
    const state = this.fitted("report");
    return reportOf(state, state.targetScaling);
  }

  /** One value a row, or under the logistic loss the probability of a 1. */
  predict(X: Matrix): Float64Array {
    const { network, inputScaling, targetScaling } = this.fitted("predict");
    const table = readTable(X, "X", { columns: inputScaling.center.length });
    const outputs = new Float64Array(table.rows);
    runTask(writeOutputs(network, rowsOf(table, inputScaling), outputs));
    return checkFinite(outputs.map(meanOf(this.options.loss, targetScaling)), "X");
  }

  /** The fitted ReLU network, in the caller's units. The relaxed and hinge forms have none. */
  toNetwork(): ReluNetwork {
    const state = this.fitted("toNetwork");
    return reluNetworkOf(state, this.options.form, state.inputScaling, state.targetScaling);
  }

  protected *train({ data, validation, previous }: FitRequest<State, Data, unknown>): Task<State, FitProgress> {
    const training = yield* this.read(data, "X", "y", previous?.inputScaling.center.length);
    const { columns, rows } = training.table;
    const heldOut = validation && (yield* this.read(validation, "validation[0]", "validation[1]", columns));
    const inputScaling = previous?.inputScaling ?? standardScaling(yield* columnStatistics(training.table));
    let targetScaling = previous?.targetScaling ?? unscaled();
    if (previous === undefined && this.options.loss === "squared") {
      const column = yield* readLargeTable(new Tensor(training.targets, [rows, 1]), "y");
      targetScaling = standardScaling(yield* columnStatistics(column));
    }
    const datasetOf = ({ table, targets }: typeof training): Dataset => ({
      ...rowsOf(table, inputScaling),
      observations: table.rows,
      target: (row) => (targets[row] - targetScaling.center[0]) / targetScaling.scale[0],
    });
    const fitted = yield* fitNetwork(
      this.options,
      datasetOf(training),
      heldOut && datasetOf(heldOut),
      previous?.network,
    );
    return { inputScaling, targetScaling, ...fitted };
  }

  private *read(
    [X, y]: Data,
    xName: string,
    yName: string,
    columns?: number,
  ): Task<{ table: Table; targets: Float64Array }> {
    const table = yield* readLargeTable(X, xName, { columns });
    checkNotEmpty(xName, table.rows, table.columns);
    return { table, targets: readTargets(y, yName, table.rows, this.options.loss) };
  }
}
