/** Minimises one network over a polytope. */
import { Workspace } from "../../tensor/memory/arena.js";
import { Evaluator } from "./evaluator/evaluator.js";
import { Minimizer } from "./methods/minimizer.js";
import type { ConvexNetwork } from "./network.js";
import type { Polytope } from "./polytope.js";
import type { Minimum, SearchOptions } from "./types.js";

/** Minimise f(y) + linear·y over the domain. `start` is a guess, and is overwritten. */
export interface NetworkProblem {
  domain: Polytope;
  linear: Float64Array;
  start?: Float64Array;
}

export function minimizeNetwork(network: ConvexNetwork, problem: NetworkProblem, options: SearchOptions): Minimum {
  const workspace = new Workspace();
  try {
    const evaluator = Evaluator.of(network, workspace);
    evaluator.setLinear(problem.linear);
    return new Minimizer(evaluator, problem.domain, workspace).minimize(options, problem.start);
  } finally {
    workspace.release();
  }
}
