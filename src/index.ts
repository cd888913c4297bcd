export { type ConvolutionOptions, conv2d, maxPool2d } from "./autodiff/convolution.js";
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
export { concat, reshape, slice, stopGradient, transpose } from "./autodiff/views.js";
export type { SolverOptions, StopReason } from "./common/limits.js";
export * from "./models/autoregressive/public.js";
export * from "./models/convex-relu/public.js";
export type { Label, Labels } from "./models/data/labels.js";
export { loadModel, type Saveable, saveModel } from "./models/files/model-file.js";
export { type Bytes, readSafetensors } from "./models/files/safetensors.js";
export * from "./models/icnn/public.js";
export * from "./models/lasso/public.js";
export type { AsyncFitOptions, FitOptions, FitProgress } from "./models/model.js";
export type { TrainingOptions } from "./models/training/loop.js";
export type { NetworkOptions } from "./models/training/options.js";
export * from "./solvers/inference/public.js";
export * from "./solvers/lasso/public.js";
export * from "./solvers/lp/public.js";
export * from "./solvers/mip/public.js";
export * from "./solvers/program/public.js";
export * from "./solvers/proximal/public.js";
export type { Matrix, NumericArray, Strided, Vector } from "./tensor/arguments.js";
export { ones, randn, type TensorLike, tensor, zeros } from "./tensor/compute/create.js";
export { configure, type EngineInfo, type EngineOptions, engineInfo } from "./tensor/memory/engine.js";
export { type NestedArray, Tensor } from "./tensor/tensor.js";
