import * as v from "valibot";
import { abs, add, div, mul, square, sub } from "../../../autodiff/elementwise.js";
import { matmul } from "../../../autodiff/matmul.js";
import { mean } from "../../../autodiff/reductions.js";
import { slice } from "../../../autodiff/views.js";
import { readOptions } from "../../../common/options.js";
import { Random } from "../../../common/random.js";
import { runTask, type Task } from "../../../common/task.js";
import type { Activation } from "../../../solvers/inference/activations.js";
import type { Layer } from "../../../solvers/inference/network.js";
import { type Matrix, readTable, readVector, type Table, type Vector } from "../../../tensor/arguments.js";
import { Tensor } from "../../../tensor/tensor.js";
import { chunks, forwardInChunks } from "../../data/rows.js";
import { divisorsOf, type Scaling, scaledRows, sparseAwareScaling, spreadsOf } from "../../data/standardize.js";
import { type ColumnStatistics, columnStatistics } from "../../data/statistics.js";
import { type FitProgress, type FitRequest, Model } from "../../model.js";
import { dependent, storedScaling, storedVector } from "../../state-schemas.js";
import { alike, type Blueprint, storedWeights } from "../../training/blueprint.js";
import {
  fitWeights,
  type NetworkOptions,
  networkOptionEntries,
  readExamples,
  type Settled,
} from "../../training/fitting.js";
import type { Weights } from "../../training/loop.js";
import { plainLayers, scaledInput } from "../energy/inference.js";
import {
  type Architecture,
  energiesAt,
  evaluate,
  networkBlueprint,
  type Proportions,
  valuesAndSlopes,
} from "../energy/network.js";
import { Icnn } from "../icnn.js";
import { activationOption } from "../weights.js";
import { ColumnRoles, checkRoles, roleEntries } from "./column-roles.js";

/** The options of `IcnnRegressor`. `hidden` defaults to `[64, 64]`. */
export interface IcnnRegressorOptions extends NetworkOptions {
  /** The columns of `X` in which the fit is convex, in the order that `energy` takes them. Default: all. */
  convexInputs?: readonly number[];
  /** The columns, among `convexInputs`, in which the fit never falls. */
  increasing?: readonly number[];
  /** The columns, among `convexInputs`, in which the fit never rises. */
  decreasing?: readonly number[];
  /** Default `"softplus"`, which is smooth. `"relu"` makes the energy piecewise linear, as `toLp` needs. */
  activation?: Activation;
}

/** What `IcnnRegressor`'s `fit` takes beyond every model's options. */
export interface GradientTargets {
  /** The target's gradient at each row of `X`: by every column of `X`, or only by `convexInputs`, in their order. */
  gradients?: Matrix;
}

type Options = Settled<IcnnRegressorOptions, "activation" | "increasing" | "decreasing">;
type Data = [X: Matrix, t: Vector];

interface State {
  scaling: Scaling;
  targetScaling: Scaling;
  /** The range of the convex inputs in training. */
  lower: Float64Array;
  upper: Float64Array;
  weights: Weights;
}

/** Small inputs to the units and large weights on them, where a softplus is nearly a parabola. */
const PROPORTIONS: Proportions = { yGain: 0.5, biasDeviation: 0.7, outputGain: 8, xPace: 1, yPace: 1 };

/** The network of a regressor with so many columns. It sees them scaled, and as `roles` arranges them. */
class Surrogate {
  readonly roles: ColumnRoles;
  readonly architecture: Architecture;

  constructor(options: Options, columns: number) {
    this.roles = new ColumnRoles(options, columns);
    const { other, slopeFloor } = this.roles;
    this.architecture = {
      hidden: options.hidden,
      activation: options.activation,
      isJoint: other.length === 0,
      slopeFloor,
    };
  }

  blueprint(spreads: Float64Array): Blueprint {
    return networkBlueprint(this.architecture, PROPORTIONS, this.roles.ofOther(spreads), this.roles.ofConvex(spreads));
  }

  /** The scaled output for each arranged row. */
  outputs(weights: Weights, arranged: Tensor): Tensor {
    const [rows] = arranged.shape;
    const split = this.roles.convex.length;
    const energies = energiesAt(this.architecture, weights, slice(arranged, [0, split]));
    return evaluate(energies, slice(arranged, [0, 0], [rows, split]));
  }

  *predict({ scaling, targetScaling, weights }: Omit<State, "lower" | "upper">, table: Table): Task<Float64Array> {
    const { data } = yield* forwardInChunks(table, 1, (rows) => {
      const outputs = this.outputs(weights, this.roles.arrange(scaledRows(table, rows, scaling)));
      return add(mul(outputs, targetScaling.scale[0]), targetScaling.center[0]);
    });
    return data;
  }
}

function* readData([X, t]: Data, names: string[], columns?: number): Task<{ table: Table; targets: Float64Array }> {
  const table = yield* readExamples(X, names[0], columns);
  return { table, targets: readVector(t, names[1], table.rows) };
}

/** R²: 1 less the squared error over the targets' variance. For constant targets the variance is taken as 1. */
function rSquared(predictions: Float64Array, targets: Float64Array): number {
  const variance = mean(square(sub(targets, mean(targets)))).item();
  return 1 - mean(square(sub(predictions, targets))).item() / (variance || 1);
}

/**
 * Targets on one level set have no spread, so the size of their gradients counts too. Without either, the scale is lost
 * in the target's rounding, which fits a constant exactly in any units.
 */
function scalingOfTargets({ mean: center, deviation }: ColumnStatistics, slopes: Tensor | undefined): Scaling {
  const spread = Math.max(deviation[0], slopes ? mean(abs(slopes)).item() / 4 : 0);
  return { center, scale: Float64Array.of(spread || Math.abs(center[0]) * Number.EPSILON || 1e-150) };
}

function stateSchema(options: Options): v.GenericSchema {
  return dependent(v.object({ scaling: storedScaling() }), ({ scaling: { center } }) => {
    const surrogate = new Surrogate(options, center.length);
    const bound = storedVector(surrogate.roles.convex.length);
    const weights = storedWeights(surrogate.blueprint(alike(center.length)));
    return v.strictObject({
      scaling: storedScaling(),
      targetScaling: storedScaling(1),
      lower: bound,
      upper: bound,
      weights,
    });
  });
}

/**
 * Fits a function that is convex in some or all of its inputs, and monotone in any of those, by least squares. These
 * shapes hold everywhere, whatever the data. Its validation score is R².
 */
export class IcnnRegressor extends Model<Options, State, Data, GradientTargets> {
  constructor(options?: IcnnRegressorOptions) {
    const schema = v.strictObject({
      ...networkOptionEntries([64, 64]),
      ...roleEntries(),
      activation: v.optional(activationOption().wrapped, "softplus"),
    });
    const fitOptions = { gradients: v.optional(v.unknown()) };
    super({ name: "IcnnRegressor", data: ["X", "t"], fitOptions, stateSchema }, readOptions(schema, options));
    checkRoles(this.options);
  }

  /** The least and the greatest value of each convex input in training: a natural domain for `minimize`. */
  get inputRange(): { lower: Float64Array; upper: Float64Array } {
    const { lower, upper } = this.fitted("inputRange");
    return { lower: lower.slice(), upper: upper.slice() };
  }

  /** The fitted value for each row of `X`. */
  predict(X: Matrix): Float64Array {
    const state = this.fitted("predict");
    const columns = state.scaling.center.length;
    return runTask(new Surrogate(this.options, columns).predict(state, readTable(X, "X", { columns })));
  }

  /**
   * The fit as a convex function of `convexInputs`, in their order and in the caller's units. `otherInputs` fixes the
   * remaining columns, in their own order; leave it out if there are none.
   */
  energy(otherInputs: Vector = []): Icnn {
    const { scaling, targetScaling, weights } = this.fitted("energy");
    const { roles, architecture } = new Surrogate(this.options, scaling.center.length);
    const otherScaling = { center: roles.ofOther(scaling.center), scale: roles.ofOther(scaling.scale) };
    const x = scaledInput(otherInputs, "otherInputs", otherScaling);
    const center = roles.ofConvex(scaling.center);
    const scale = roles.ofConvex(divisorsOf(scaling)).map((divisor, j) => divisor * roles.signs[j]);

    // The network sees (y − center) / scale, and its output is scaled in turn. Both maps go into the weights.
    const layers = plainLayers(energiesAt(architecture, weights, x), "otherInputs").map((layer, i, all): Layer => {
      const [factor, shift] = i === all.length - 1 ? [targetScaling.scale[0], targetScaling.center[0]] : [1, 0];
      const Wy = div(mul(layer.Wy, factor), new Tensor(scale, [scale.length]));
      const b = sub(add(mul(layer.b, factor), shift), matmul(Wy, center));
      return { Wz: layer.Wz && mul(layer.Wz, factor), Wy, b: b.data };
    });
    return new Icnn(layers, architecture.activation);
  }

  protected *train(request: FitRequest<State, Data, GradientTargets>): Task<State, FitProgress> {
    const { data, validation, previous, extra } = request;
    const { table, targets } = yield* readData(data, ["X", "t"], previous?.scaling.center.length);
    const heldOut = validation && (yield* readData(validation, ["validation[0]", "validation[1]"], table.columns));
    const surrogate = new Surrogate(this.options, table.columns);
    const { roles } = surrogate;
    const gradients =
      extra.gradients === undefined ? undefined : yield* roles.readGradients(extra.gradients, table.rows);

    const statistics = yield* columnStatistics(table);
    const scaling = previous?.scaling ?? sparseAwareScaling(statistics);
    const targetTable = readTable(new Tensor(targets, [table.rows, 1]), "t");
    const [firstRows] = chunks(table.rows);
    const someSlopes = gradients?.(firstRows, scaling.scale);
    const targetScaling = previous?.targetScaling ?? scalingOfTargets(yield* columnStatistics(targetTable), someSlopes);

    const squaredError = (outputs: Tensor, batch: Int32Array): Tensor =>
      mean(square(sub(outputs, new Tensor(scaledRows(targetTable, batch, targetScaling).data, [batch.length]))));
    const weights = yield* fitWeights(this.options, {
      blueprint: surrogate.blueprint(spreadsOf(statistics, scaling)),
      previous: previous?.weights,
      rows: table.rows,
      steps: 18_000,
      maxEpochs: 1000,
      random: new Random(this.options.seed),
      loss(current, batch) {
        const inputs = roles.arrange(scaledRows(table, batch, scaling));
        if (gradients === undefined) return squaredError(surrogate.outputs(current, inputs), batch);
        const { values, slopes } = valuesAndSlopes((point) => surrogate.outputs(current, point), inputs);
        const wanted = div(gradients(batch, scaling.scale), targetScaling.scale[0]);
        const slopeError = mean(square(sub(slice(slopes, [0, 0], wanted.shape), wanted)));
        return add(squaredError(values, batch), slopeError);
      },
      validate:
        heldOut &&
        function* (current) {
          const predictions = yield* surrogate.predict({ scaling, targetScaling, weights: current }, heldOut.table);
          return rSquared(predictions, heldOut.targets);
        },
    });

    const lower = roles.ofConvex(statistics.lower).map((bound, j) => Math.min(bound, previous?.lower[j] ?? bound));
    const upper = roles.ofConvex(statistics.upper).map((bound, j) => Math.max(bound, previous?.upper[j] ?? bound));
    return { scaling, targetScaling, lower, upper, weights };
  }
}
