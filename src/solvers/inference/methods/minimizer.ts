import type { Workspace } from "../../../tensor/memory/arena.js";
import { curveOf } from "../activations.js";
import { VALUE_ROUNDING } from "../cut.js";
import type { Evaluator } from "../evaluator/evaluator.js";
import { measureScales } from "../evaluator/scales.js";
import { minimizeExactly } from "../exact/simplex.js";
import { minimizeByPivoting } from "../pivoting/pivoting.js";
import { InputTableau } from "../pivoting/tableau.js";
import type { Polytope } from "../polytope.js";
import { NetworkSearch } from "../search/search.js";
import { startSearch } from "../search/start.js";
import type { Minimum, SearchOptions } from "../types.js";
import { minimizeByCuts } from "./cutting-planes.js";
import { Newton } from "./newton.js";
import { findRay } from "./recession.js";

/** Newton's method needs about ten steps where it does well. From a better start it gets more. */
const FIRST_NEWTON_STEPS = 20;
const LATER_NEWTON_STEPS = 100;

/** Minimises a network over a polytope, again and again as its weights change. Tables are made when first needed. */
export class Minimizer {
  private tableau: InputTableau | undefined;
  /** For the network as it is, and with ReLU in the place of softplus. */
  private readonly newtons: Newton[] = [];
  private isSharpened = false;

  constructor(
    readonly network: Evaluator,
    private readonly domain: Polytope,
    private readonly workspace: Workspace,
  ) {}

  get isPiecewiseLinear(): boolean {
    return this.network.quadratic === 0 && this.network.curves.every(({ kind }) => kind === "kinked");
  }

  private get newton(): Newton {
    const index = Number(this.isSharpened);
    this.newtons[index] ??= new Newton(this.network, this.domain, this.workspace);
    return this.newtons[index];
  }

  /** Each method runs only if those before it have left the gap open. `start` is overwritten, and if it is known to be good no other is tried. */
  minimize(options: SearchOptions, start?: Float64Array, isStartGood = false): Minimum {
    const { network } = this;
    const search = new NetworkSearch(this.domain, options, network.constant);
    if (!(start && isStartGood && search.offer(network.cutAt(start)))) startSearch(network, search, start);
    if (!search.isOpen) return search.result();
    if (this.isPiecewiseLinear) {
      this.pivot(search);
      if (search.hasTime()) minimizeExactly(network, search);
    } else {
      search.isLastResort = true;
      this.descend(search);
      if (this.isFarFromOrigin(search)) this.descendFromNewOrigin(search);
      if (search.isOpen && !search.isBlurred) {
        minimizeByCuts(network, search, measureScales(network, this.domain, search.y).steps);
      }
      network.moveOrigin(undefined);
    }
    return search.result();
  }

  private pivot(search: NetworkSearch): void {
    this.tableau ??= new InputTableau(this.network, this.domain, this.workspace);
    minimizeByPivoting(this.tableau, search);
  }

  /** Newton's method is slow if a softplus is sharp, and cannot tell that a network is unbounded; others help it. */
  private descend(search: NetworkSearch): void {
    const { network, newton } = this;
    const start = search.y.slice();
    newton.run(search, start, FIRST_NEWTON_STEPS);
    if (!search.hasTime() || search.isBlurred) return;
    if (network.curves.some(({ kind }) => kind === "softplus")) {
      const corner = this.minimizeSharpened(search, start);
      search.offer(network.cutAt(corner));
      if (search.isOpen) newton.run(search, corner, LATER_NEWTON_STEPS);
    } else if (network.quadratic === 0) {
      const scales = measureScales(network, this.domain, start);
      const { layers, linear } = network.describe();
      const described = layers.map((layer, index) => ({ ...layer, activation: network.curves[index]?.activation }));
      findRay({ layers: described, activation: "relu" }, linear, scales, search, start);
    }
    if (search.isOpen) newton.run(search, search.y, LATER_NEWTON_STEPS);
  }

  /** With ReLU in the place of softplus, a network is lower by at most a constant, which is small for a large β. */
  private minimizeSharpened(search: NetworkSearch, start: Float64Array): Float64Array {
    const { network } = this;
    const { curves } = network;
    network.curves = curves.map((curve) => (curve.kind === "softplus" ? curveOf("relu") : curve));
    this.isSharpened = true;
    const corner = search.relax(start, (relaxed) => {
      relaxed.isLastResort = true;
      if (this.isPiecewiseLinear) this.pivot(relaxed);
      else this.descend(relaxed);
    });
    network.curves = curves;
    this.isSharpened = false;
    return corner;
  }

  /** Whether the gap is short of its goal, and the inputs' distance from 0 rounds the value by about as much. */
  private isFarFromOrigin(search: NetworkSearch): boolean {
    if (search.status === "optimal" ? search.isPrecise : !search.hasTime()) return false;
    this.network.cutAt(search.y);
    return VALUE_ROUNDING * this.network.termsFromOrigin() > Math.max(search.goal, 1e-12 * Math.abs(search.value)) / 10;
  }

  private descendFromNewOrigin(search: NetworkSearch): void {
    const { network } = this;
    network.moveOrigin(search.y);
    search.restart(network.constant);
    search.offer(network.cutAt(search.y));
    this.descend(search);
  }
}
