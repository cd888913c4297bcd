/** A user's program that calls each part of the library once. It is also compiled under strict TypeScript. */
import {
  ConvexAutoregressive,
  ConvexReluNet,
  engineInfo,
  formatMps,
  grad,
  IcnnClassifier,
  IcnnRegressor,
  loadModel,
  matmul,
  Program,
  parseMps,
  randn,
  saveModel,
  softplus,
  solveGroupLasso,
  solveLp,
  solveMip,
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
  const surrogate = await new IcnnRegressor({ hidden: [8, 8], epochs: 5 }).fitAsync(X, y);
  const classifier = new IcnnClassifier({ hidden: [8, 8], epochs: 5 }).fit(X, labels);
  // A fit that tunes itself may choose otherwise when rounding differs, so each has its settings.
  const series = new ConvexAutoregressive({ window: 3, beta: 0.01 }).fit([y.map((value) => Number(value > 1.5))]);
  const plan = new Program();
  const row = plan.variables(3);
  plan.subjectTo(surrogate.nearData(row));
  plan.minimize(surrogate.at(row));
  const answers = {
    gradient: grad((w: Tensor) => sum(softplus(matmul(X, w))))(randn([3, 5])).get(1, 2),
    lp: solveLp(parseMps(formatMps(program))).objective,
    mip: solveMip({ ...program, rowUpper: [3.5, 6], integers: [0, 1] }).objective,
    plan: plan.solve().objective,
    lasso: solveGroupLasso({ X, y, loss: "squared", beta: 0.01, groups: [[0, 1], [2]] }).objective,
    surrogate: loadModel(saveModel(surrogate), IcnnRegressor).energy().minimize({ domain: surrogate.inputRange }).value,
    classifier: classifier.energy(rows[0]).minimize({ domain: "simplex" }).value,
    network: new ConvexReluNet({ gates: 6, beta: 0.01 }).fit(X, y).report.objective,
    series: series.logLikelihood([[0, 1, 1, 0]])[0],
  };
  return { engine: engineInfo(), answers };
}
