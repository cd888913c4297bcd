import type { Task } from "../../../common/task.js";
import type { Pseudocosts } from "../model/pseudocosts.js";
import type { Relaxation } from "../model/relaxation.js";

const { floor, min } = Math;

/** How much a dive would dislike moving the side (see `Domain`) of a fractional column up by `distance`. */
type DivingRule = (side: number, distance: number, relaxation: Relaxation, pseudocosts: Pseudocosts) => number;

/** The rules of Berthold (2006), which take turns. */
export const DIVING_RULES: DivingRule[] = [
  // Vector length: the least cost for each row that the move helps to settle.
  (side, distance, { model }) => {
    const { cost, starts } = model.form;
    const j = side >> 1;
    const rate = side & 1 ? -cost[j] : cost[j];
    if (rate < 0 || (rate === 0 && side & 1)) return Number.MAX_VALUE;
    return (distance * (rate + 1e-6)) / (starts[j + 1] - starts[j] + 1);
  },
  // Pseudocosts: where the other way would cost the most.
  (side, distance, _, { gains }) =>
    (distance * (gains.of(side) + 1e-6 * gains.overall)) /
    ((1 - distance) * (gains.of(side ^ 1) + 1e-6 * gains.overall)),
  // Guided: towards the incumbent, or without one, up.
  (side, distance, relaxation) => {
    const j = side >> 1;
    const isUp =
      relaxation.goal.incumbent.value === Number.POSITIVE_INFINITY || relaxation.incumbentValue(j) > relaxation.lp.x[j];
    return distance + +(isUp === ((side & 1) === 1));
  },
  // Coefficients: against the fewest rows.
  (side, distance, relaxation) => relaxation.locks(side) + distance,
];

/** Rounds one column after another and solves again, with one step back after a dead end, for about `pivots` pivots. */
export function* dive(relaxation: Relaxation, pseudocosts: Pseudocosts, rule: DivingRule, pivots: number): Task<void> {
  const { lp, domain } = relaxation;
  const start = domain.trail.length;
  const end = lp.pivots + pivots;
  for (let steps = 0; lp.pivots + steps < end; steps++) {
    if (relaxation.fractional.length === 0) {
      relaxation.offer(lp.x);
      break;
    }
    let side = -1;
    let least = Number.POSITIVE_INFINITY;
    for (const j of relaxation.fractional) {
      const fraction = lp.x[j] - floor(lp.x[j]);
      const up = rule(2 * j, 1 - fraction, relaxation, pseudocosts);
      const down = rule(2 * j + 1, fraction, relaxation, pseudocosts);
      if (min(up, down) >= least) continue;
      least = min(up, down);
      side = 2 * j + +(down < up);
    }
    if (side < 0) break;
    const below = floor(side & 1 ? -lp.x[side >> 1] : lp.x[side >> 1]);
    const mark = domain.trail.length;
    domain.raise(side, below + 1);
    if ((yield* relaxation.solve()) === "optimal") continue;
    domain.undo(mark);
    domain.raise(side ^ 1, -below);
    if ((yield* relaxation.solve()) !== "optimal") break;
  }
  domain.undo(start);
}
