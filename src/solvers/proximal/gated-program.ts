import * as v from "valibot";
import type { Task } from "../../common/task.js";
import type { Workspace } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";
import { GatedDesign } from "./designs/gated.js";
import { computeMasks } from "./designs/masks.js";
import { LOSSES, type LossName } from "./loss-table.js";
import type { Composite } from "./methods/composite.js";
import { factorizationCost } from "./methods/gram.js";
import { Cone } from "./penalties/cone.js";
import { ConeRows } from "./penalties/cone-rows.js";
import { GroupNorm } from "./penalties/penalty.js";
import { PreparedProblem } from "./prepared.js";
import type { Samples } from "./samples.js";
import type { ConvexForm } from "./types.js";

/** Each cone keeps two square matrices, so this many entries in one of each gate come to 1 GiB. */
const MAX_CONE_ENTRIES = 2 ** 25;
/** The most mask bits: 1 GiB, with the cones' copies. */
const MAX_MASK_BITS = 2 ** 31;

export function formOption(fallback: ConvexForm) {
  return v.optional(v.picklist(["exact", "relaxed", "hinge"], '"exact", "relaxed" or "hinge"'), fallback);
}

/** The most gates whose program fits in memory. */
export function mostGates(rows: number, columns: number, form: ConvexForm): number {
  return Math.floor(Math.min(MAX_MASK_BITS / rows, MAX_CONE_ENTRIES / (form === "relaxed" ? columns : columns ** 2)));
}

export function checkProgramSize(rows: number, columns: number, gates: number, form: ConvexForm): void {
  const most = mostGates(rows, columns, form);
  if (gates <= most) return;
  const size = `the ${form} form on ${rows} distinct rows of ${columns} columns`;
  throw new RangeError(`gates: there are ${gates}; expected at most ${most} for ${size}`);
}

/** @deprecated Use `GatedSpecification`. */
export interface GatedObjective {
  loss: LossName;
  form: ConvexForm;
  beta: number;
  rho: number;
}

/** All that defines a program but β. */
export interface GatedSpecification {
  loss: LossName;
  form: ConvexForm;
  /** The hinge form's price. */
  rho?: number;
  /** If given, the last gate is a linear term: it must be zero, has no cones, and its β is multiplied by this. */
  linear?: number;
}

function* buildGated(
  { X, shares }: Samples,
  gates: Tensor,
  { form, rho = 0, linear }: GatedSpecification,
  workspace: Workspace,
  weight = 1,
): Task<Omit<Composite, "loss">> {
  const masks = yield* computeMasks(X, gates);
  const signs = form === "relaxed" ? 1 : 2;
  const hingeWeights = form === "hinge" ? shares.map((share) => rho * share) : undefined;
  const rows = form === "relaxed" ? undefined : yield* ConeRows.of(X, masks, hingeWeights, workspace);
  const penalties: GroupNorm[] = [];
  for (let block = 0; block < signs * masks.gates; block++) {
    const gate = block % masks.gates;
    const isLinear = linear !== undefined && gate === masks.gates - 1;
    penalties.push(
      isLinear ? new GroupNorm(X.shape[1], linear) : new GroupNorm(X.shape[1], weight, rows && new Cone(rows, gate)),
    );
    yield;
  }
  return { design: new GatedDesign(X, masks, signs), penalties };
}

/**
 * The convex program of a two-layer ReLU network (Pilanci and Ergen, 2020) on the given gates. Its weights are all
 * the vᵢ and then all the wᵢ. Without cones only vᵢ − wᵢ matters, so the relaxed form has the vᵢ alone.
 */
export function prepareGated(samples: Samples, gates: Tensor, specification: GatedSpecification): PreparedProblem {
  return new PreparedProblem({
    loss: LOSSES[specification.loss].create(samples),
    size: (specification.form === "relaxed" ? 1 : 2) * gates.size,
    build: (workspace) => buildGated(samples, gates, specification, workspace),
  });
}

/** The time of one Newton step on so many rows and weights, in plain multiply-adds; infinite if it is out of reach. */
export function newtonStepCost(rows: number, weights: number): number {
  return factorizationCost(rows, weights);
}

/** @deprecated Use `prepareGated`. */
export function* gatedProgram(
  samples: Samples,
  gates: Tensor,
  objective: GatedObjective,
  workspace: Workspace,
): Task<Composite> {
  const parts = yield* buildGated(samples, gates, objective, workspace, objective.beta);
  return { ...parts, loss: LOSSES[objective.loss].create(samples) };
}
