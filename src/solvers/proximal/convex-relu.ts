import * as v from "valibot";
import { checkNotEmpty, wrongType } from "../../common/errors.js";
import { nonNegativeNumber, readOptions } from "../../common/options.js";
import { type Matrix, readMatrix } from "../../tensor/arguments.js";
import type { Shape } from "../../tensor/shape.js";
import { Tensor } from "../../tensor/tensor.js";
import { addScaledAt } from "../linalg/vectors.js";
import { checkProgramSize, formOption } from "./gated-program.js";
import { solveInStages } from "./huge-columns.js";
import { normalize, readSamples, readSolverOptions, regressionEntries, solveInUnits } from "./problem.js";
import type { ConvexForm, ConvexReluProblem, ConvexReluResult, ProximalOptions } from "./types.js";

/** An earlier result as the program's weights: all the vᵢ and then all the wᵢ, or in the relaxed form their difference. */
function readStart(warmStart: Record<string, unknown>, [rows, columns]: Shape, form: ConvexForm): Float64Array {
  const [plus, minus] = ["v", "w"].map(
    (name) => readMatrix(warmStart[name], `options.warmStart.${name}`, { rows, columns }).data,
  );
  if (form === "relaxed") return plus.map((weight, j) => weight - minus[j]);
  const both = new Float64Array(2 * plus.length);
  both.set(plus);
  both.set(minus, plus.length);
  return both;
}

/**
 * Solves the convex program of a two-layer ReLU network on the given gates, and proves how near the result is to that
 * program's optimum. There is no step size to choose, and the data needs no scaling.
 */
export function solveConvexRelu(
  problem: ConvexReluProblem,
  options?: ProximalOptions<{ v: Matrix; w: Matrix }>,
): ConvexReluResult {
  const began = performance.now();
  const entries = {
    ...regressionEntries(),
    gates: v.unknown(),
    form: formOption("exact"),
    rho: v.optional(nonNegativeNumber()),
  };
  const given = readOptions(v.strictObject(entries), problem, "problem");
  const { loss, form, beta, rho } = given;
  const { warmStart, onProgress, ...limits } = readSolverOptions(options);
  if (form === "hinge" && rho === undefined) throw wrongType("problem.rho", rho, "a number for the hinge form");
  const samples = readSamples(given);
  const { X, inputUnit, targetUnit } = samples;
  const gates = readMatrix(given.gates, "gates", { columns: X.shape[1] });
  const [count, columns] = gates.shape;
  checkNotEmpty("gates", count, columns);
  checkProgramSize(X.shape[0], columns, count, form);
  for (let i = 0; i < count; i++) normalize(gates.data.subarray(i * columns, (i + 1) * columns));

  const weightUnit = targetUnit / inputUnit;
  const start = warmStart && readStart(warmStart, gates.shape, form).map((weight) => weight / weightUnit);
  const specification = { loss, form, rho: (rho ?? 0) / targetUnit };
  const settings = { ...limits, timeLimitMs: limits.timeLimitMs - (performance.now() - began) };
  const solving = solveInStages(samples, gates, specification, beta / inputUnit / targetUnit, settings, start);
  const { weights, ...certificate } = solveInUnits(solving, samples, onProgress);
  const both = new Float64Array(2 * gates.size);
  addScaledAt(both, 0, weightUnit, weights, 0, weights.length);
  const half = (index: number): Tensor =>
    new Tensor(both.slice(index * gates.size, (index + 1) * gates.size), gates.shape);
  return { ...certificate, v: half(0), w: half(1) };
}
