/** A user's program that calls each part of the library once. It is also compiled under strict TypeScript. */
import {
  engineInfo,
  formatMps,
  grad,
  matmul,
  parseMps,
  randn,
  softplus,
  solveGroupLasso,
  solveLp,
  sum,
  type Tensor,
} from "convexnet";

export async function tour() {
  const X = randn([60, 3], { seed: 1 });
  const rows = X.toArray<number[][]>();
  const y = rows.map(([a, b, c]) => a * a + Math.abs(b) + c);
  const labels = y.map((value) => (value > 1.5 ? "high" : "low"));
  const program = {
    c: [-3, -2],
    A: [
      [1, 1],
      [1, 3],
    ],
    rowUpper: [4, 6],
    colUpper: [3, null],
  };
  const answers = {
    gradient: grad((w: Tensor) => sum(softplus(matmul(X, w))))(randn([3, 5])).get(1, 2),
    lp: solveLp(parseMps(formatMps(program))).objective,
    lasso: solveGroupLasso({ X, y, loss: "squared", beta: 0.01, groups: [[0, 1], [2]] }).objective,
  };
  return { engine: engineInfo(), answers };
}
