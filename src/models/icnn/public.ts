export { IcnnClassifier, type IcnnClassifierOptions } from "./classifiers/classifier.js";
export type { ClassifierOptions } from "./classifiers/classifier-base.js";
export { MlpClassifier } from "./classifiers/mlp.js";
export { Icnn } from "./icnn.js";
export { IcnnMultiLabel, type IcnnMultiLabelOptions } from "./multi-label/multi-label.js";
export type { Constraints, IcnnProblem, MinimizeProblem } from "./problem.js";
export { type GradientTargets, IcnnRegressor, type IcnnRegressorOptions } from "./regressor/regressor.js";
export type { IcnnOptions, LayerWeights } from "./weights.js";
