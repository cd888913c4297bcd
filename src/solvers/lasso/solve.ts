import * as v from "valibot";
import { Budget } from "../../common/budget.js";
import { badNumber } from "../../common/errors.js";
import { readOptions } from "../../common/options.js";
import { runTask, type Task } from "../../common/task.js";
import { readVector, vectorEntries } from "../../tensor/arguments.js";
import type { LossName } from "../proximal/loss-table.js";
import {
  readFactors,
  readSampleWeights,
  readSizedTargets,
  readSolverOptions,
  regressionEntries,
} from "../proximal/problem.js";
import type { ProximalOptions } from "../proximal/types.js";
import { fallingBetas } from "./path.js";
import { type LassoStart, PreparedLasso } from "./prepared.js";
import { readGrouping, readInputsOnce } from "./read.js";
import type {
  GroupLassoPathOptions,
  GroupLassoPathProblem,
  GroupLassoPathResult,
  GroupLassoProblem,
  GroupLassoResult,
  GroupLassoStart,
} from "./types.js";

function problemEntries() {
  const optional = v.optional(v.unknown());
  const intercept = v.optional(v.boolean("true or false"), false);
  return { ...regressionEntries(), groups: optional, groupWeights: optional, intercept };
}

interface Given {
  X: unknown;
  y: unknown;
  loss: LossName;
  sampleWeights?: unknown;
  groups?: unknown;
  groupWeights?: unknown;
  intercept: boolean;
}

function readStart({ weights, intercept = 0 }: Record<string, unknown>, columns: number): LassoStart {
  if (!Number.isFinite(intercept)) throw badNumber("options.warmStart.intercept", intercept);
  return { weights: readVector(weights, "options.warmStart.weights", columns), intercept: intercept as number };
}

/** Solves for each of `betas`, or else for the default path. */
function solveAll(given: Given, betas: Float64Array | undefined, options: unknown): GroupLassoPathResult[] {
  const { warmStart, onProgress, tolerance, iterationLimit, timeLimitMs } = readSolverOptions(options);
  const report = onProgress as GroupLassoPathOptions["onProgress"];
  // Until the first solve begins there is no point to report on.
  const nothingYet = { beta: betas?.[0] ?? Infinity, objective: Infinity, lowerBound: 0, gap: Infinity, iterations: 0 };
  const deadline = performance.now() + timeLimitMs;
  const budget = new Budget({ timeLimitMs }, report && (() => report(nothingYet)));
  const settings = () => ({ tolerance, iterationLimit, timeLimitMs: deadline - performance.now() });
  const setUp = <Result>(task: Task<Result>): Result => {
    for (let step = task.next(); ; step = task.next()) {
      if (step.done) return step.value;
      budget.isOutOfTime();
    }
  };

  const X = setUp(readInputsOnce(given.X, "X"));
  const targets = readSizedTargets(given.y, X.rows, given.loss);
  const sampleWeights = given.sampleWeights === undefined ? undefined : readSampleWeights(given.sampleWeights, X.rows);
  const grouping = readGrouping(given.groups, given.groupWeights, X.columns);
  if (betas?.every((beta) => beta === 0)) grouping.factors.fill(0);
  let start = warmStart && readStart(warmStart, X.columns);
  const lasso = new PreparedLasso({
    X,
    targets,
    sampleWeights,
    loss: given.loss,
    grouping,
    intercept: given.intercept,
  });
  try {
    setUp(lasso.prepare(betas?.length, budget));
    const path = betas ?? fallingBetas(setUp(lasso.largestBeta(settings())));
    const results = new Array<GroupLassoPathResult>(path.length);
    for (const k of [...path.keys()].sort((a, b) => path[b] - path[a])) {
      results[k] = runTask(lasso.solve(path[k], settings(), start), report);
      start = undefined;
    }
    return results;
  } finally {
    lasso.release();
  }
}

/**
 * Minimises `loss(X·w + intercept) + beta·Σ groupWeights[g]·‖w_g‖` and proves how near the result is to the optimum.
 * There is no step size to choose, and the data needs no scaling.
 */
export function solveGroupLasso(
  problem: GroupLassoProblem,
  options?: ProximalOptions<GroupLassoStart>,
): GroupLassoResult {
  const given = readOptions(v.strictObject(problemEntries()), problem, "problem");
  const [{ beta: _, ...result }] = solveAll(given, Float64Array.of(given.beta), options);
  return result;
}

/**
 * Solves a group lasso for many penalties, each from the last, in far less time than as many calls of `solveGroupLasso`
 * take. The results are in the order of `betas`, and each has its own proof.
 */
export function solveGroupLassoPath(
  problem: GroupLassoPathProblem,
  options?: GroupLassoPathOptions,
): GroupLassoPathResult[] {
  const { beta: _, ...entries } = problemEntries();
  const given = readOptions(v.strictObject({ ...entries, betas: v.optional(v.unknown()) }), problem, "problem");
  const betas =
    given.betas === undefined
      ? undefined
      : readFactors(given.betas, "betas", vectorEntries(given.betas, "betas").length);
  return solveAll(given, betas, options);
}
