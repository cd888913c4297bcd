import { solveGroupLasso } from "convexnet";
import { Random } from "../../../src/common/random.js";
import { runTask } from "../../../src/common/task.js";
import { casesOf } from "../../../src/models/autoregressive/forecaster/cases.js";
import { DEFAULTS } from "../../../src/models/autoregressive/forecaster/defaults.js";
import { frameOf } from "../../../src/models/autoregressive/forecaster/frame.js";
import { fitHead } from "../../../src/models/autoregressive/forecaster/heads.js";
import { toWorking } from "../../../src/models/autoregressive/forecaster/transform.js";

function casesFor(values, frame = undefined) {
  const series = { values, covariates: new Float64Array(0), columns: 0 };
  const used = frame ?? runTask(frameOf([series], { season: 4 }));
  return runTask(casesOf(used, [toWorking(used.transform, series)]));
}

const values = new Random(1).normals(120).map((shock, t) => Math.sin(t) + (t % 4) + 0.3 * shock);
const cases = casesFor(values);
const RIDGE = 3;

test("a head's weights and bound are those that the proximal solver finds for its program", () => {
  const [{ weights, objective, gap }] = runTask(fitHead(cases, 2, undefined, [RIDGE], 1)).solutions;
  const { X, targets } = cases.batch(cases.ofHead(2).flat());
  // A ridge is a row for each weight, whose target is 0.
  const rows = [...X.toArray(), ...Array.from(weights, (_, j) => weights.map((_, k) => Number(j === k)))];
  const sampleWeights = [
    ...targets.map((error) => 1 / Math.hypot(1, error / DEFAULTS.linearHuber)),
    ...weights.map(() => RIDGE),
  ];
  const peer = solveGroupLasso({ X: rows, y: [...targets, ...weights.map(() => 0)], beta: 0, sampleWeights });
  expect(objective / sampleWeights.reduce((sum, weight) => sum + weight) / peer.objective).toBeCloseTo(1, 6);
  for (const [j, weight] of weights.entries()) expect(weight).toBeCloseTo(peer.weights[j], 3);
  expect(gap).toBeLessThan(1e-12);
});

test("a held-out forecast owes nothing to the entries from its origin on", () => {
  const { time, cuts } = cases.origins.find((origin) => origin.time >= origin.cuts[1]);
  const other = casesFor(
    values.map((value, t) => (t < time ? value : -value)),
    cases.frame,
  );
  expect(time).toBe(Math.ceil(cuts[1]));
  const firstCorrection = (given) => runTask(fitHead(given, 5, undefined, [RIDGE], 2)).heldOut[0].corrections[0][0];
  expect(firstCorrection(cases)).not.toBe(0);
  expect(firstCorrection(other)).toBeCloseTo(firstCorrection(cases), 12);
});
