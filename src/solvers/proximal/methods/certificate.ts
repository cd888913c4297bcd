/**
 * Lower bounds by weak duality. If −A_bᵀθ lies in ∂g_b(0) for every block, no weights have an objective below −f*(θ).
 * Any θ can be scaled down until that holds for the penalised blocks; the others need A_bᵀθ = 0 on their faces first.
 */
import type { Task } from "../../../common/task.js";
import { scale } from "../../linalg/vectors.js";
import { type DualPoint, overRows } from "../losses/losses.js";
import { factorizationCost } from "./gram.js";
import { NewtonSystem } from "./newton-system.js";
import { activeBlocks, curvatureRoots, forEachBlock, type Program } from "./program.js";

const { min, sqrt } = Math;

/** An entry of Aᵀθ is known to within this share of the product of the column's and θ's lengths. */
const PRODUCT_ROUNDING = 8 * Number.EPSILON;
/** With a step this large, a Newton system is a projection in all but name. */
const PROJECTION_STEP = 1e14;

/** The sizes of the design's columns and blocks, under the loss's shares. */
export interface Scales {
  /** Each column's root mean square. */
  columns: Float64Array;
  /** The inverse of the sum of each block's mean squares: a step that is safe for that block alone. */
  unitSteps: Float64Array;
}

export function* measureScales({ design, loss, penalties }: Program): Task<Scales> {
  const squares = yield* design.meanSquares(loss.shares);
  const unitSteps = new Float64Array(penalties.length);
  for (let block = 0; block < penalties.length; block++) {
    let sum = 0;
    for (let j = design.offsets[block]; j < design.offsets[block + 1]; j++) sum += squares[j];
    unitSteps[block] = sum > 1e-200 ? 1 / sum : 1;
  }
  return { columns: squares.map(sqrt), unitSteps };
}

/** The duals, less their part along the unpenalised faces. The curvature is the metric, which keeps f* finite. */
function* projectDuals(program: Program, { unitSteps }: Scales, point: DualPoint): Task<Float64Array> {
  const { design, penalties } = program;
  const duals = point.duals.slice();
  const steps = unitSteps.map((step, block) => (penalties[block].radius === 0 ? PROJECTION_STEP * step : 0));
  const active = activeBlocks(program, steps);
  if (active.length === 0) return duals;
  const roots = yield* curvatureRoots(program, point.predictions);
  const system = new NewtonSystem(design, active, roots);
  if (factorizationCost(design.rows, system.rank) === Number.POSITIVE_INFINITY) return duals;
  for (let i = 0; i < duals.length; i++) if (roots[i] > 0) duals[i] /= roots[i];
  yield* system.solveDirectly(duals);
  for (let i = 0; i < duals.length; i++) duals[i] *= roots[i];
  return duals;
}

/** A lower bound on the optimum, from any dual point. It is tight at the optimum's own. */
export function* lowerBoundAt(program: Program, scales: Scales, point: DualPoint): Task<number> {
  const { design, loss } = program;
  const duals = yield* projectDuals(program, scales, point);
  loss.clampDuals(duals);
  const descent = new Float64Array(scales.columns.length);
  yield* design.multiplyTransposed(duals, descent);
  scale(descent, -1);

  let squares = 0;
  for (let i = 0; i < duals.length; i++) if (loss.shares[i] > 0) squares += (duals[i] * duals[i]) / loss.shares[i];
  const rounding = scales.columns.slice();
  scale(rounding, PRODUCT_ROUNDING * sqrt(squares));
  let factor = 1;
  yield* forEachBlock(program, descent, (penalty, start) => {
    factor = min(factor, penalty.feasibleFactor(rounding, start));
  });
  return yield* overRows(loss, (part, cut) => part.dualValue(cut(duals), factor));
}
