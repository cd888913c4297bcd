import { copyInto } from "../../../tensor/compute/elementwise.js";
import { scoped, type Workspace } from "../../../tensor/memory/arena.js";
import { Block, dot, rowsOf } from "../../linalg/block.js";
import type { LayeredNetwork } from "../evaluator/evaluator.js";
import type { Scales } from "../evaluator/scales.js";
import type { Polytope } from "../polytope.js";

const { abs, max, min, sqrt } = Math;
const INFINITY = Number.POSITIVE_INFINITY;

/**
 * One linear piece of a network, seen from a point on it. A hinge is anything that ends the piece: a unit at its kink,
 * or an input or a row at a bound. Hinges are numbered in that order, with the output, which has no end, after the
 * units.
 *
 * As many hinges as there are inputs are held still, and serve as coordinates. A held hinge is tight if it is at its
 * end. Edge k is the rate of every hinge when the k-th held one rises at rate 1 and the others stay: its entry for the
 * output is a reduced cost, and its entries for the inputs are the direction. The piece's slopes are the network's
 * `slope`.
 */
export class Tableau {
  readonly firstInput: number;
  readonly firstRow: number;
  /** The first unit of the last hidden layer, whose kinks bend nothing but the output. */
  readonly firstOuter: number;
  readonly y: Float64Array;
  /** The output at `y`, with some drift. */
  value = 0;
  readonly edges: Float64Array[];
  /** The squared length of each edge, with each hinge weighted by its effect on the output. */
  readonly squaredLengths: Float64Array;
  readonly held: Int32Array;
  /** The edge of each held hinge; −1 for the others. */
  readonly edgeOf: Int32Array;
  /** How far each hinge can rise, and fall, within the piece. */
  readonly roomUp: Float64Array;
  readonly roomDown: Float64Array;
  /** What `listCrossings` has found. */
  readonly list: Float64Array;
  private readonly block: Block<"edges" | "norms" | "factors" | "spare" | "weights" | "roomUp" | "roomDown" | "list">;

  constructor(
    readonly network: LayeredNetwork,
    readonly domain: Polytope,
    workspace: Workspace,
  ) {
    const { inputs, starts } = network;
    this.firstInput = network.output + 1;
    this.firstRow = this.firstInput + inputs;
    this.firstOuter = starts[max(starts.length - 3, 0)];
    const hinges = this.firstRow + domain.rows.length;
    const byHinge = { spare: hinges, weights: hinges, roomUp: hinges, roomDown: hinges, list: hinges };
    this.block = new Block(workspace, { edges: inputs * hinges, norms: inputs, factors: inputs, ...byHinge });
    this.edges = rowsOf(this.block.vectors.edges, inputs);
    this.squaredLengths = this.block.vectors.norms;
    this.y = new Float64Array(inputs);
    this.held = new Int32Array(inputs);
    this.edgeOf = new Int32Array(hinges);
    this.list = this.block.vectors.list;
    this.roomUp = this.block.vectors.roomUp;
    this.roomDown = this.block.vectors.roomDown;
  }

  /** Starts afresh at a point of the domain, holding the inputs. */
  reset(y: Float64Array, { influence, steepness }: Scales): void {
    const { network, firstInput, firstRow, block } = this;
    const { edges, factors, spare, weights } = block.vectors;
    this.y.set(y);
    this.value = network.forward(y);
    this.measureRooms(influence);
    this.edgeOf.fill(-1);
    scoped(() => copyInto(block.matrix(edges, y.length, firstInput, spare.length), network.jacobian()));
    for (const [i, edge] of this.edges.entries()) {
      edge.fill(0, firstInput);
      edge[firstInput + i] = 1;
      for (const [r, { normal }] of this.domain.rows.entries()) edge[firstRow + r] = normal[i];
      this.held[i] = firstInput + i;
      this.edgeOf[firstInput + i] = i;
      weights[firstInput + i] = steepness[i] / firstInput;
    }
    weights.set(influence);
    block.addToRows(edges, factors.fill(1), spare.fill(0), weights, this.squaredLengths);
  }

  private measureRooms(influence: Float64Array): void {
    const { network, y, roomUp, roomDown, firstInput, firstRow } = this;
    const { pre } = network.vectors;
    const { lower, upper, rows } = this.domain;
    roomUp.fill(INFINITY);
    roomDown.fill(INFINITY);
    for (let j = 0; j < network.output; j++) {
      if (influence[j] > 0 && network.negativeSlope < 1) (pre[j] > 0 ? roomDown : roomUp)[j] = abs(pre[j]);
    }
    for (let i = 0; i < y.length; i++) {
      roomUp[firstInput + i] = upper[i] - y[i];
      roomDown[firstInput + i] = y[i] - lower[i];
    }
    for (const [r, row] of rows.entries()) {
      const activity = dot(row.normal, y);
      roomUp[firstRow + r] = max(row.upper - activity, 0);
      roomDown[firstRow + r] = max(activity - row.lower, 0);
    }
  }

  isTight(hinge: number): boolean {
    return this.roomUp[hinge] === 0 || this.roomDown[hinge] === 0;
  }

  /** The bounds of an input or a row; a unit's kink is at 0. */
  private endsOf(hinge: number): { lower: number; upper: number } {
    const { domain, firstInput, firstRow } = this;
    if (hinge >= firstRow) return domain.rows[hinge - firstRow];
    if (hinge < firstInput) return { lower: 0, upper: 0 };
    return { lower: domain.lower[hinge - firstInput], upper: domain.upper[hinge - firstInput] };
  }

  /** The end on which a tight hinge rests. */
  tightEnd(hinge: number): number {
    const { lower, upper } = this.endsOf(hinge);
    return this.roomUp[hinge] === 0 ? upper : lower;
  }

  /** The part of an edge that moves the inputs. */
  direction(edge: number): Float64Array {
    return this.edges[edge].subarray(this.firstInput, this.firstRow);
  }

  length(edge: number): number {
    return sqrt(this.squaredLengths[edge]);
  }

  /**
   * Lists the hinges from `first` up to `end` that a signed distance along an edge takes to their ends or past them.
   */
  listCrossings(first: number, end: number, edge: number, distance: number): number {
    return this.block.listCrossings(first, end, distance, this.edges[edge], this);
  }

  /** Puts a unit at or past its kink on the other side, and returns the change in its slope. */
  private changeSide(unit: number): number {
    const { roomUp, roomDown } = this;
    const { negativeSlope, vectors } = this.network;
    const turnsOn = roomDown[unit] === INFINITY;
    const behind = turnsOn ? roomDown : roomUp;
    const ahead = turnsOn ? roomUp : roomDown;
    behind[unit] = abs(ahead[unit]);
    ahead[unit] = INFINITY;
    vectors.slope[unit] = turnsOn ? 1 : negativeSlope;
    return turnsOn ? 1 - negativeSlope : negativeSlope - 1;
  }

  /** Lets a tight unit leave on the other side of its kink. Only its own edge changes. */
  cross(edge: number): void {
    const { block, held, network } = this;
    const { edges, factors, spare } = block.vectors;
    const change = this.changeSide(held[edge]);
    const rates = network.ratesOfUnit(held[edge]);
    spare.fill(0).set(rates);
    // The deeper held units must stay still, so their edges undo what this unit does to them.
    for (let k = 0; k < held.length; k++) factors[k] = held[k] < network.output ? -rates[held[k]] : 0;
    block.combineRows(spare, edges, factors);
    block.addScaled(this.edges[edge], change, spare);
  }

  /** Goes a signed distance along an edge, to where `arrival` reaches its end, over any outer kinks before it. */
  move(edge: number, distance: number, arrival: number, influence: Float64Array): void {
    const { roomUp, roomDown, y, firstInput, edges } = this;
    const { output } = this.network;
    const rates = edges[edge];
    this.block.addScaled(roomUp, -distance, rates);
    this.block.addScaled(roomDown, distance, rates);
    for (let i = 0; i < y.length; i++) y[i] += distance * rates[firstInput + i];
    this.value += distance * rates[output];
    const { lower, upper } = this.endsOf(arrival);
    const isEquality = arrival >= firstInput && lower === upper;
    const rose = distance === 0 ? roomUp[arrival] < roomDown[arrival] : distance * rates[arrival] > 0;
    if (rose || isEquality) roomUp[arrival] = 0;
    if (!rose || isEquality) roomDown[arrival] = 0;

    for (let i = this.listCrossings(this.firstOuter, output, edge, 0) - 1; i >= 0; i--) {
      const j = this.list[i] | 0;
      if (roomUp[j] >= 0 && roomDown[j] >= 0) continue;
      const change = this.changeSide(j) * influence[j];
      this.value += abs(change) * min(roomUp[j], roomDown[j]);
      for (let k = 0; k < edges.length; k++) edges[k][output] += change * edges[k][j];
    }
  }

  /** Holds `hinge` in the place of the one that `edge` releases. */
  pivot(edge: number, hinge: number): void {
    const { block, held, edgeOf } = this;
    block.eliminate(block.vectors.edges, edge, hinge, block.vectors);
    edgeOf[held[edge]] = -1;
    edgeOf[hinge] = edge;
    held[edge] = hinge;
  }
}
