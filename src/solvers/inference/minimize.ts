import type { Workspace } from "../../tensor/memory/arena.js";
import type { LayeredNetwork } from "./evaluator/evaluator.js";
import { measureScales } from "./evaluator/scales.js";
import { minimizeByCuts } from "./methods/cutting-planes.js";
import { Newton } from "./methods/newton.js";
import { minimizeByPivoting } from "./pivoting/pivoting.js";
import { Tableau } from "./pivoting/tableau.js";
import type { Polytope } from "./polytope.js";
import type { Limits, Minimum, Search } from "./search/search.js";
import { startSearch } from "./search/start.js";

const INFINITY = Number.POSITIVE_INFINITY;

/** Newton's method needs about ten steps where it does well. From the ReLU network's minimiser it gets more. */
const FIRST_NEWTON_STEPS = 20;
const LATER_NEWTON_STEPS = 100;

/** Minimises a network over a polytope, again and again as its weights change. Tables are made when first needed. */
export class Minimizer {
  private tableau: Tableau | undefined;
  private newton: Newton | undefined;

  constructor(
    private readonly network: LayeredNetwork,
    private readonly domain: Polytope,
    private readonly workspace: Workspace,
  ) {}

  /** Each method runs only if those before it have left the gap open. `start` is overwritten. */
  minimize(limits: Limits, start?: Float64Array): Minimum {
    const { network, domain } = this;
    const search = startSearch(network, domain, limits, start);
    if (!search.isOpen) return search.result();
    if (network.isSmooth) this.takeNewtonSteps(search);
    else this.pivot(search);
    if (search.isOpen) minimizeByCuts(network, search, measureScales(network, domain, search.y).steps);
    return search.result();
  }

  private pivot(search: Search): void {
    this.tableau ??= new Tableau(this.network, this.domain, this.workspace);
    minimizeByPivoting(this.tableau, search);
  }

  /**
   * Newton's method is slow if the network is sharp, and cannot tell that it is unbounded. The ReLU network of the same
   * weights settles both: it differs by at most a constant, which is small for a sharp network.
   */
  private takeNewtonSteps(search: Search): void {
    const { network } = this;
    const { sharpness } = network;
    const start = search.y.slice();
    this.newton ??= new Newton(network, this.domain, this.workspace);
    this.newton.run(search, start, FIRST_NEWTON_STEPS);
    if (!search.isOpen) return;
    network.sharpness = INFINITY;
    const corner = search.relax(start, (relaxed) => this.pivot(relaxed));
    network.sharpness = sharpness;
    search.offer(network.cutAt(corner));
    for (const from of [corner, search.y]) if (search.isOpen) this.newton.run(search, from, LATER_NEWTON_STEPS);
  }
}
