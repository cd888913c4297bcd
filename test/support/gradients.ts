import { grad } from "convexnet";
import { Random } from "../../src/common/random.js";
import { dot } from "./networks.js";
import { expectClose } from "./tensors.js";

/** Checks the gradient of `loss` by a tree of tensors against central differences along random directions. */
export function expectGradient(loss, tree, seed, step = 1e-6) {
  const random = new Random(seed);
  const leavesOf = (node) => (node.shape ? [node] : Object.values(node).flatMap(leavesOf));
  const gradients = leavesOf(grad(loss)(tree));
  for (const [index, { data }] of leavesOf(tree).entries()) {
    const start = data.slice();
    // Relative moves keep each Wz positive.
    const direction = start.map((entry) => entry * random.normal());
    const at = (length) => {
      data.set(start.map((entry, i) => entry + length * direction[i]));
      return loss(tree).item();
    };
    const slope = (at(step) - at(-step)) / (2 * step);
    data.set(start);
    expectClose([dot(gradients[index].data, direction)], [slope], 2e-4);
  }
}
