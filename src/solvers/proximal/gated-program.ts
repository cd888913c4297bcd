import * as v from "valibot";
import type { Task } from "../../common/task.js";
import type { Workspace } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";
import { GatedDesign } from "./designs/gated.js";
import { computeMasks } from "./designs/masks.js";
import type { Samples } from "./designs/samples.js";
import { createLoss, type LossName } from "./losses/losses.js";
import type { Program } from "./methods/program.js";
import { Cone } from "./penalties/cone.js";
import { ConeRows } from "./penalties/cone-rows.js";
import { GroupNorm } from "./penalties/penalty.js";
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

export interface GatedObjective {
  loss: LossName;
  form: ConvexForm;
  beta: number;
  rho: number;
}

/**
 * The convex program of a two-layer ReLU network (Pilanci and Ergen, 2020) on the given gates. Its weights are all
 * the vᵢ and then all the wᵢ. Without cones only vᵢ − wᵢ matters, so the relaxed form has the vᵢ alone.
 */
export function* gatedProgram(
  samples: Samples,
  gates: Tensor,
  { loss, form, beta, rho }: GatedObjective,
  workspace: Workspace,
): Task<Program> {
  const { X, targets, shares, spread } = samples;
  const masks = yield* computeMasks(X, gates);
  const signs = form === "relaxed" ? 1 : 2;
  const hingeWeights = form === "hinge" ? shares.map((share) => rho * share) : undefined;
  const rows = form === "relaxed" ? undefined : yield* ConeRows.of(X, masks, hingeWeights, workspace);
  const penalties: GroupNorm[] = [];
  for (let block = 0; block < signs * masks.gates; block++) {
    penalties.push(new GroupNorm(X.shape[1], beta, rows && new Cone(rows, block % masks.gates)));
    yield;
  }
  return { design: new GatedDesign(X, masks, signs), loss: createLoss(loss, targets, shares, spread), penalties };
}
