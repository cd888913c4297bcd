/** The optimisers' mathematics, shared by the public optimisers and the models' training loop. */
import { Rule } from "../tensor/assembly/codes.js";
import { update } from "../tensor/compute/update.js";
import type { Shape } from "../tensor/shape.js";
import type { Tensor } from "../tensor/tensor.js";

/** The name of an optimiser. */
export type OptimizerName = "sgd" | "adagrad" | "adam";

/** An optimiser and its constants. */
export interface Method {
  name: OptimizerName;
  /** SGD's momentum, or Adam's β₁. */
  momentum: number;
  /** Adam's β₂. */
  beta2: number;
  epsilon: number;
}

export const METHODS: Record<OptimizerName, Method> = {
  sgd: { name: "sgd", momentum: 0, beta2: 1, epsilon: 0 },
  adagrad: { name: "adagrad", momentum: 0, beta2: 1, epsilon: 1e-10 },
  adam: { name: "adam", momentum: 0.9, beta2: 0.999, epsilon: 1e-8 },
};

const RULES: Record<OptimizerName, Rule> = { sgd: Rule.Sgd, adagrad: Rule.AdaGrad, adam: Rule.Adam };

/** What an optimiser remembers about one tensor. */
export class Stepper {
  private readonly first: Tensor | undefined;
  private readonly second: Tensor | undefined;
  private steps = 0;

  constructor(
    private readonly method: Method,
    shape: Shape,
    zeros: (shape: Shape) => Tensor,
  ) {
    this.first = method.name === "adagrad" ? undefined : zeros(shape);
    this.second = method.name === "sgd" ? undefined : zeros(shape);
  }

  /** Moves `weights` against `gradient + decay·weights`, then raises it to `floor`. Both tensors are row-major. */
  step(weights: Tensor, gradient: Tensor, learningRate: number, decay: number, floor: number): void {
    const { name, momentum, beta2 } = this.method;
    let { epsilon } = this.method;
    let rate = learningRate;
    this.steps++;
    if (name === "adam") {
      // The kernel keeps plain discounted sums. These factors turn them into Adam's bias-corrected means.
      const firstScale = (1 - momentum) / (1 - momentum ** this.steps);
      const secondScale = Math.sqrt((1 - beta2) / (1 - beta2 ** this.steps));
      rate *= firstScale / secondScale;
      epsilon /= secondScale;
    }
    const step = { rule: RULES[name], rate, decay, floor, keepFirst: momentum, keepSecond: beta2, epsilon };
    update(step, weights, gradient, this.first, this.second);
  }
}
