import * as v from "valibot";
import { outOfRange, wrongType } from "../../common/errors.js";
import { readOptions } from "../../common/options.js";
import type { Task } from "../../common/task.js";
import { readVector, type Vector } from "../../tensor/arguments.js";
import type { Workspace } from "../../tensor/memory/arena.js";
import { DenseDesign } from "./designs/dense.js";
import { createLoss } from "./losses/losses.js";
import type { Program } from "./methods/composite.js";
import { minimize } from "./methods/minimize.js";
import { GroupNorm } from "./penalties/penalty.js";
import { readFactors, readSamples, readSolverOptions, regressionEntries, solveInUnits } from "./problem.js";
import type { GroupLassoProblem, GroupLassoResult, ProximalOptions } from "./types.js";

/** Lists of column numbers that hold each column once. */
function readGroups(value: unknown, columns: number): number[][] {
  if (value === undefined) return Array.from({ length: columns }, (_, column) => [column]);
  if (!Array.isArray(value)) throw wrongType("groups", value, "an array of lists of column numbers");
  const owners = new Int32Array(columns).fill(-1);
  const groups = Array.from(value, (group, g) => Array.from(readVector(group, `groups[${g}]`)));
  for (const [g, group] of groups.entries()) {
    for (const [k, column] of group.entries()) {
      const place = `groups[${g}][${k}]`;
      if (owners[column] === undefined) throw outOfRange(place, column, `a column number from 0 to ${columns - 1}`);
      if (owners[column] >= 0)
        throw outOfRange(place, column, `each column once, but groups[${owners[column]}] has it`);
      owners[column] = g;
    }
  }
  const missing = owners.indexOf(-1);
  if (missing >= 0) throw new RangeError(`groups leave out column ${missing}; expected each column in one group`);
  return groups;
}

/**
 * Minimises `loss(X·w) + beta·Σ groupWeights[g]·‖w_g‖` and proves how near the result is to the optimum. There is no
 * step size to choose, and the data needs no scaling.
 */
export function solveGroupLasso(
  problem: GroupLassoProblem,
  options?: ProximalOptions<{ weights: Vector }>,
): GroupLassoResult {
  const entries = { ...regressionEntries(), groups: v.optional(v.unknown()), groupWeights: v.optional(v.unknown()) };
  const given = readOptions(v.strictObject(entries), problem, "problem");
  const { warmStart, onProgress, ...limits } = readSolverOptions(options);
  const samples = readSamples(given);
  const { X, targets, shares, spread, inputUnit, targetUnit } = samples;
  const columns = X.shape[1];
  const groups = readGroups(given.groups, columns);
  const groupWeights = readFactors(given.groupWeights, "groupWeights", groups.length);

  // An unpenalised group is split up, so that each of its columns gets a step of its own scale.
  const blocks = groups.flatMap((group, g) => {
    const radius = (given.beta / inputUnit / targetUnit) * groupWeights[g];
    return radius > 0 ? [{ group, radius }] : group.map((column) => ({ group: [column], radius: 0 }));
  });
  const order = blocks.flatMap(({ group }) => group);
  const offsets = new Int32Array(blocks.length + 1);
  for (const [b, { group }] of blocks.entries()) offsets[b + 1] = offsets[b] + group.length;
  function* build(workspace: Workspace): Task<Program> {
    return {
      design: yield* DenseDesign.of(X, order, offsets, workspace),
      loss: createLoss(given.loss, targets, shares, spread),
      penalties: blocks.map(({ group, radius }) => new GroupNorm(group.length, radius)),
    };
  }

  const weightUnit = targetUnit / inputUnit;
  const earlier = warmStart && readVector(warmStart.weights, "options.warmStart.weights", columns);
  const start = earlier && Float64Array.from(order, (column) => earlier[column] / weightUnit);
  const solution = solveInUnits(minimize(build, start, limits), samples, onProgress);
  const weights = new Float64Array(columns);
  for (const [j, column] of order.entries()) weights[column] = solution.weights[j] * weightUnit;
  return { ...solution, weights };
}
