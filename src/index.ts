export { defineOp, type OpDefinition } from "./autodiff/define-op.js";
export {
  abs,
  add,
  type BinaryOp,
  div,
  exp,
  log,
  maximum,
  mul,
  neg,
  relu,
  sigmoid,
  softplus,
  sqrt,
  square,
  sub,
  tanh,
  type UnaryOp,
} from "./autodiff/elementwise.js";
export { grad, type ValueAndGrad, valueAndGrad } from "./autodiff/grad.js";
export { matmul } from "./autodiff/matmul.js";
export {
  type AdaGradOptions,
  type AdamOptions,
  adaGrad,
  adam,
  type Optimizer,
  type OptimizerOptions,
  type SgdOptions,
  sgd,
} from "./autodiff/optimizers.js";
export { logSumExp, max, mean, type Reduction, sum } from "./autodiff/reductions.js";
export type { OptimizerName } from "./autodiff/rules.js";
export type { TensorsOf, Tree } from "./autodiff/tree.js";
export { concat, reshape, slice, transpose } from "./autodiff/views.js";
export type { SolverOptions, StopReason } from "./common/limits.js";
export {
  type AutoregressiveOptions,
  ConvexAutoregressive,
  type Forecast,
  type ForecastOptions,
  type SampleOptions,
} from "./models/autoregressive/autoregressive.js";
export type { ContextWindow } from "./models/autoregressive/window.js";
export type { ConvexReluReport } from "./models/convex-relu/fit.js";
export { ConvexReluNet } from "./models/convex-relu/net.js";
export type { ConvexReluOptions, NetworkForm } from "./models/convex-relu/options.js";
export type { ReluNetwork } from "./models/convex-relu/units.js";
export type { Label, Labels } from "./models/data/labels.js";
export { loadModel, type Saveable, saveModel } from "./models/files/model-file.js";
export { type Bytes, readSafetensors } from "./models/files/safetensors.js";
export { IcnnClassifier, type IcnnClassifierOptions } from "./models/icnn/classifiers/classifier.js";
export type { ClassifierOptions } from "./models/icnn/classifiers/classifier-base.js";
export { MlpClassifier } from "./models/icnn/classifiers/mlp.js";
export { Icnn } from "./models/icnn/icnn.js";
export { IcnnMultiLabel, type IcnnMultiLabelOptions } from "./models/icnn/multi-label/multi-label.js";
export type { Constraints, IcnnProblem, MinimizeProblem } from "./models/icnn/problem.js";
export { type GradientTargets, IcnnRegressor, type IcnnRegressorOptions } from "./models/icnn/regressor/regressor.js";
export type { LayerWeights } from "./models/icnn/weights.js";
export type { AsyncFitOptions, FitOptions, FitProgress } from "./models/model.js";
export type { NetworkOptions } from "./models/training/fitting.js";
export type { TrainingOptions } from "./models/training/loop.js";
export type { Activation, Layer } from "./solvers/inference/network/layers.js";
export type { NetworkProgram } from "./solvers/inference/network/linear-program.js";
export type { MinimizeProgress, Minimum } from "./solvers/inference/search/search.js";
export { formatMps } from "./solvers/lp/mps/format.js";
export { type MpsProgram, parseMps } from "./solvers/lp/mps/parse.js";
export type {
  BasisStatus,
  Bounds,
  LinearProgram,
  LpBasis,
  LpOptions,
  LpProgress,
  LpResult,
  SparseMatrix,
} from "./solvers/lp/problem/types.js";
export { solveLp } from "./solvers/lp/solve.js";
export { solveConvexRelu } from "./solvers/proximal/convex-relu.js";
export { solveGroupLasso } from "./solvers/proximal/group-lasso.js";
export type { LossName } from "./solvers/proximal/losses/losses.js";
export type {
  Certificate,
  ConvexForm,
  ConvexReluProblem,
  ConvexReluResult,
  GroupLassoProblem,
  GroupLassoResult,
  ProximalOptions,
  ProximalProgress,
  RegressionProblem,
} from "./solvers/proximal/types.js";
export type { Matrix, NumericArray, Strided, Vector } from "./tensor/arguments.js";
export { ones, randn, type TensorLike, tensor, zeros } from "./tensor/compute/create.js";
export { configure, type EngineInfo, type EngineOptions, engineInfo } from "./tensor/memory/engine.js";
export { type NestedArray, Tensor } from "./tensor/tensor.js";
