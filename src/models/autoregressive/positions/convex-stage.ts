/** With the units fixed, each place's output weights are a logistic regression, which is solved to a certificate. */
import type { Limits } from "../../../common/budget.js";
import { mapProgress, type Task } from "../../../common/task.js";
import { subMatrix } from "../../../solvers/linalg/slices.js";
import { type RidgePrograms, type RidgeResult, solveRidgePrograms } from "../../../solvers/proximal/ridge.js";
import { copyInto, keep } from "../../../tensor/compute/elementwise.js";
import type { FitProgress } from "../../model.js";
import type { Weights } from "../../training/loop.js";
import type { Bits } from "./bits.js";
import { ridgeFor } from "./defaults.js";
import { Sweep } from "./sweep.js";

export function* solveOutputs(
  weights: Weights,
  bits: Bits,
  beta: number,
  limits: Limits & { tolerance: number },
): Task<Pick<RidgeResult, "status" | "objective" | "lowerBound"> & { weights: Weights }, FitProgress> {
  const [length, width] = weights.output.shape;
  const sweep = new Sweep(weights, bits);
  const programs: RidgePrograms = {
    count: length,
    rows: bits.count,
    columns: width + 1,
    loss: "logistic",
    strength: ridgeFor(bits.count, beta),
    *fill(place, { X, targets, centre }) {
      centre.set(weights.output.data.subarray(place * width, (place + 1) * width));
      centre[width] = weights.intercept.data[place];
      yield* sweep.look(place, (sequences, units) => {
        copyInto(subMatrix(X, sequences[0], sequences.length, 0, width), units);
        for (const sequence of sequences) {
          X.data[sequence * (width + 1) + width] = 1;
          targets[sequence] = bits.at(sequence, place);
        }
      });
      sweep.pass(place);
    },
  };
  const solving = solveRidgePrograms(programs, limits);
  const { status, objective, lowerBound, ...solved } = yield* mapProgress(solving, (sums) => ({
    fraction: sums.done / length,
    loss: sums.objective,
    gap: sums.objective > 0 ? 1 - sums.lowerBound / sums.objective : 0,
  }));
  const output = keep(subMatrix(solved.weights, 0, length, 0, width));
  const intercept = keep(subMatrix(solved.weights, 0, length, width, 1));
  return { status, objective, lowerBound, weights: { ...weights, output, intercept } };
}
