/** Minimises one network over a polytope. */
import { Workspace } from "../../tensor/memory/arena.js";
import { Evaluator } from "./evaluator/evaluator.js";
import { ImageEvaluator } from "./images/image-evaluator.js";
import { Lagrangian } from "./images/lagrangian.js";
import { minimizeImage } from "./images/minimize-image.js";
import { Minimizer } from "./methods/minimizer.js";
import { type ConvexNetwork, isConvolutional } from "./network.js";
import type { Polytope } from "./polytope.js";
import type { Minimum, SearchOptions } from "./types.js";

/** Minimise f(y) + linear·y over the domain. `start` is a guess, and is overwritten. */
export interface NetworkProblem {
  domain: Polytope;
  linear: Float64Array;
  start?: Float64Array;
}

/** Runs `use` with a workspace, and frees it. */
export function inWorkspace<Result>(use: (workspace: Workspace) => Result): Result {
  const workspace = new Workspace();
  try {
    return use(workspace);
  } finally {
    workspace.release();
  }
}

export function minimizeNetwork(
  network: ConvexNetwork,
  { domain, linear, start }: NetworkProblem,
  options: SearchOptions,
): Minimum {
  return inWorkspace((workspace) => {
    if (isConvolutional(network)) {
      const evaluator = new ImageEvaluator(network, workspace);
      evaluator.linear.set(linear);
      return minimizeImage(new Lagrangian(evaluator, domain), options, start);
    }
    const evaluator = Evaluator.of(network, workspace);
    evaluator.setLinear(linear);
    return new Minimizer(evaluator, domain, workspace).minimize(options, start);
  });
}
