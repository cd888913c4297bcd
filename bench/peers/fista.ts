/** The usual first-order solver for the group lasso, in plain loops: FISTA with backtracking and restarts. */
import type { PlainGroupLasso } from "../../conformance/proximal-answer.js";

const MAX_ITERATIONS = 100_000;

/** It has no certificate, so it is told the objective to stop at. It returns the one that it reaches. */
export function fista({ X, y, loss, beta, groups, groupWeights }: PlainGroupLasso, goal: number): number {
  const rows = X.map((row) => Float64Array.from(row));
  const size = rows[0].length;

  const lossAt = (weights: Float64Array, gradient?: Float64Array): number => {
    let total = 0;
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      let p = 0;
      for (let j = 0; j < size; j++) p += row[j] * weights[j];
      total +=
        loss === "squared"
          ? ((p - y[i]) * (p - y[i])) / 2
          : Math.max(p, 0) + Math.log1p(Math.exp(-Math.abs(p))) - y[i] * p;
      if (gradient === undefined) continue;
      const residual = ((loss === "squared" ? p : 1 / (1 + Math.exp(-p))) - y[i]) / rows.length;
      for (let j = 0; j < size; j++) gradient[j] += residual * row[j];
    }
    return total / rows.length;
  };

  /** Shrinks each group in place, and returns the penalty afterwards. */
  const shrink = (weights: Float64Array, step: number): number => {
    let penalty = 0;
    for (const [g, group] of groups.entries()) {
      let squares = 0;
      for (const j of group) squares += weights[j] * weights[j];
      const length = Math.max(0, Math.sqrt(squares) - step * beta * groupWeights[g]);
      for (const j of group) weights[j] *= length && length / Math.sqrt(squares);
      penalty += beta * groupWeights[g] * length;
    }
    return penalty;
  };

  let [weights, next] = [new Float64Array(size), new Float64Array(size)];
  const [ahead, gradient] = [new Float64Array(size), new Float64Array(size)];
  let [step, age, objective] = [1, 0, Infinity];
  for (let iteration = 0; iteration < MAX_ITERATIONS && objective > goal; iteration++) {
    const base = lossAt(ahead, gradient.fill(0));
    const before = objective;
    for (step *= 1.1; ; step /= 2) {
      for (let j = 0; j < size; j++) next[j] = ahead[j] - step * gradient[j];
      const penalty = shrink(next, step);
      let bound = base;
      for (let j = 0; j < size; j++) bound += (next[j] - ahead[j]) * (gradient[j] + (next[j] - ahead[j]) / (2 * step));
      const value = lossAt(next);
      objective = value + penalty;
      if (value <= bound * (1 + 1e-14)) break;
    }
    age = objective > before ? 0 : age + 1;
    for (let j = 0; j < size; j++) ahead[j] = next[j] + (age / (age + 3)) * (next[j] - weights[j]);
    [weights, next] = [next, weights];
  }
  return objective;
}
