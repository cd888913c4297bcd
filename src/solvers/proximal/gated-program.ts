import * as v from "valibot";
import type { Task } from "../../common/task.js";
import type { Workspace } from "../../tensor/memory/arena.js";
import type { Tensor } from "../../tensor/tensor.js";
import { GatedDesign } from "./designs/gated.js";
import { type AnyLossName, LOSSES } from "./loss-table.js";
import type { Loss } from "./losses/loss.js";
import { CoordinateAscent, suitsCoordinateAscent } from "./methods/ascent/coordinate-ascent.js";
import { factorizationCost } from "./methods/gram.js";
import { GraphSplitting, suitsGraphSplitting } from "./methods/graph/graph-splitting.js";
import { Cone } from "./penalties/cone.js";
import { ConeRows } from "./penalties/cone-rows.js";
import { GroupNorm } from "./penalties/penalty.js";
import { type Parts, PreparedProblem } from "./prepared.js";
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

/** All that defines a program but β. */
export interface GatedSpecification {
  loss: AnyLossName;
  form: ConvexForm;
  /** The hinge form's price. */
  rho?: number;
  /** For a loss with several outputs: one row a gate, with what its neuron adds to each output. */
  directions?: Tensor;
  /**
   * If given, each output has a linear term too, with no gate and no cone. Its penalty is this many times β times the
   * length of its weights without the last, which is a free bias.
   */
  linear?: number;
}

function* buildGated(
  { X, shares }: Samples,
  gates: Tensor,
  { form, rho = 0, directions, linear }: GatedSpecification,
  workspace: Workspace,
  loss: Loss,
): Task<Parts> {
  const hasCones = form !== "relaxed";
  const design = yield* GatedDesign.of(X, gates, { directions, hasLinear: linear !== undefined, hasCones }, workspace);
  const hingeWeights = form === "hinge" ? shares.map((share) => rho * share) : undefined;
  const rows = hasCones ? yield* ConeRows.of(X, design.masks, hingeWeights, workspace) : undefined;
  const weights = { gate: 1, slopes: linear ?? 0, bias: 0 };
  const penalties: GroupNorm[] = [];
  for (const { unit, role, size } of design.blocks) {
    penalties.push(new GroupNorm(size, weights[role], rows && role === "gate" ? new Cone(rows, unit) : undefined));
    yield;
  }
  const problem = { design, penalties, loss };
  return {
    ...problem,
    firstMethod(sizes, newton) {
      if (rows)
        return suitsGraphSplitting(design) ? new GraphSplitting(problem, rows, sizes, newton, workspace) : undefined;
      return suitsCoordinateAscent(problem) ? new CoordinateAscent(problem, sizes, newton, workspace) : undefined;
    },
  };
}

/**
 * The convex program of a two-layer ReLU network (Pilanci and Ergen, 2020) on the given gates. Its weights are all the
 * vᵢ, then each output's linear term if there is one, then all the wᵢ. Without cones only vᵢ − wᵢ matters, so the
 * relaxed form has no wᵢ.
 */
export function prepareGated(samples: Samples, gates: Tensor, specification: GatedSpecification): PreparedProblem {
  const { form, directions, linear } = specification;
  const outputs = directions?.shape[1] ?? 1;
  const loss = LOSSES[specification.loss].create(samples, outputs);
  return new PreparedProblem({
    loss,
    size: (form === "relaxed" ? 1 : 2) * gates.size + (linear === undefined ? 0 : outputs * gates.shape[1]),
    build: (workspace) => buildGated(samples, gates, specification, workspace, loss),
  });
}

/** The time of one Newton step on so many rows and weights, in plain multiply-adds; infinite if it is out of reach. */
export function newtonStepCost(rows: number, weights: number): number {
  return factorizationCost(rows, weights);
}
