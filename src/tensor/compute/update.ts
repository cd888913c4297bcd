/** An optimiser's step on one tensor, on the kernels and threads. */
import type { Rule } from "../assembly/codes.js";
import { STAGE_START } from "../kernels/layout.js";
import { engine } from "../memory/engine.js";
import type { Tensor } from "../tensor.js";
import { KernelOperand } from "./operand.js";
import { split } from "./split.js";
import { BLOCK_SIZE } from "./sweep.js";

/** The numbers of one step, as `Kernels.update` takes them. */
export interface Step {
  rule: Rule;
  rate: number;
  decay: number;
  floor: number;
  keepFirst: number;
  keepSecond: number;
  epsilon: number;
}

/** A square root and a division take about as long as this many multiply-adds. */
const WORK_PER_ENTRY = 20;

const operands = [0, 1, 2, 3].map((index) => new KernelOperand(STAGE_START + index * (BLOCK_SIZE + 136)));

/** Overwrites `weights` and the running sums that the rule uses. All are row-major, and of one size. */
export function update(step: Step, weights: Tensor, gradient: Tensor, first?: Tensor, second?: Tensor): void {
  const { rule, rate, decay, floor, keepFirst, keepSecond, epsilon } = step;
  const tensors = [weights, gradient, first, second];
  const site = tensors.some((tensor) => tensor !== undefined && tensor.address >= 0) ? engine() : engine().staging;
  const { heap } = site;
  const [w, g, m, s] = operands;
  const block = tensors.every((tensor) => tensor === undefined || tensor.address >= 0) ? weights.size : BLOCK_SIZE;
  for (let start = 0; start < weights.size; start += block) {
    const count = Math.min(block, weights.size - start);
    for (const [i, tensor] of tensors.entries()) {
      if (tensor) operands[i].select(tensor, tensor.offset + start, 1, 0, count, 1).load(heap, tensor);
    }
    split(
      "update",
      count,
      count * WORK_PER_ENTRY,
      (at, length) => [
        rule,
        length,
        w.at + at,
        g.at + at,
        m.at + at,
        s.at + at,
        rate,
        decay,
        floor,
        keepFirst,
        keepSecond,
        epsilon,
      ],
      site,
    );
    for (const [i, tensor] of tensors.entries()) if (tensor && operands[i] !== g) operands[i].store(heap, tensor);
  }
}
