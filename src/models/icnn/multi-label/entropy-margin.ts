import { add, log, maximum, mul, neg, relu, sigmoid, sub } from "../../../autodiff/elementwise.js";
import { mean, sum } from "../../../autodiff/reductions.js";
import { untraced } from "../../../autodiff/tape.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { type Energies, evaluate, valuesAndSlopes } from "../energy/network.js";

const MEAN_FIELD_STEPS = 3;
/** Keeps 0·log 0 at 0. */
const TINY = 1e-300;

/**
 * The max-margin loss f(t) − min (f(y) − H(y)) over the cube, whose margin is the entropy H. Where f is linear this is
 * the cross-entropy. The minimiser solves y = sigmoid(−∇f(y)), and a few averaged steps of that come near it.
 */
export function entropyMarginLoss(energies: Energies, truth: Tensor): Tensor {
  const { rival, entropy } = untraced(() => {
    const respond = (y: Tensor): Tensor =>
      sigmoid(neg(valuesAndSlopes((point) => evaluate(energies, point), y).slopes));
    let y = respond(truth);
    for (let step = 1; step < MEAN_FIELD_STEPS; step++) y = add(y, mul(sub(respond(y), y), 1 / (step + 1)));
    const information = (p: Tensor): Tensor => mul(p, log(maximum(p, TINY)));
    return { rival: y, entropy: neg(sum(add(information(y), information(sub(1, y))), 1)) };
  });
  return mean(relu(add(sub(evaluate(energies, truth), evaluate(energies, rival)), entropy)));
}
