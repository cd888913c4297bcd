/** Between networks and the points of a convex program. */
import { sub } from "../../../autodiff/elementwise.js";
import { dot, norm } from "../../../solvers/linalg/vectors.js";
import type { ConvexForm } from "../../../solvers/proximal/types.js";
import { Tensor } from "../../../tensor/tensor.js";
import { type GatedUnits, type Network, type Neurons, rowOf, stack } from "../network.js";
import type { Gates } from "./descent.js";
import { emptyNetwork, listNeurons, type Neuron, withNeurons } from "./neurons.js";

/** A program's gates, and a point of it: the vᵢ, the linear term if there is one, and the wᵢ unless it is relaxed. */
export interface Start {
  fixed: Gates;
  weights: { v: Tensor; linear?: Tensor; w?: Tensor };
}

/** The order in which the solver has the weights. */
const LAYOUT = ["v", "linear", "w"] as const;

export function flatten({ weights }: Start): Float64Array {
  const parts = LAYOUT.flatMap((name) => weights[name] ?? []);
  const flat = new Float64Array(parts.reduce((size, part) => size + part.size, 0));
  let at = 0;
  for (const { data, size } of parts) {
    flat.set(data, at);
    at += size;
  }
  return flat;
}

/** Another point of the same program. */
export function unflatten(like: Start, flat: Float64Array): Start {
  const weights = { ...like.weights };
  let at = 0;
  for (const name of LAYOUT) {
    const part = weights[name];
    if (part === undefined) continue;
    weights[name] = new Tensor(flat.slice(at, at + part.size), part.shape);
    at += part.size;
  }
  return { fixed: like.fixed, weights };
}

/** The point with vᵢ − wᵢ for its vᵢ, and no wᵢ. */
export function asRelaxed({ fixed, weights: { v, w, ...rest } }: Start): Start {
  return { fixed, weights: { v: w ? sub(v, w) : v, ...rest } };
}

/** The same gates. Weights that point against their gate become its wᵢ. */
export function startFromUnits(form: ConvexForm, { weights, linear, ...fixed }: GatedUnits): Start {
  const [count, width] = weights.shape;
  const part = (sign: number): Tensor => {
    const rows = Array.from({ length: count }, (_, i) => {
      const isAgainst = dot(rowOf(fixed.gates, i), rowOf(weights, i)) < 0;
      return rowOf(weights, i).map((weight) => (isAgainst === sign < 0 ? sign * weight : 0));
    });
    return stack(rows, width);
  };
  const parts = form === "relaxed" ? { v: weights } : { v: part(1), w: part(-1) };
  return { fixed, weights: { ...parts, ...(linear && { linear }) } };
}

/** A gate for each neuron, whose cone holds it, and then gates with no weights for the `spare` ones. */
export function startFromNeurons(form: ConvexForm, network: Neurons, spare: readonly Neuron[]): Start {
  const [width, classes] = [network.U.shape[1], network.alpha.shape[1]];
  const neurons = listNeurons(network);
  const all = [...neurons, ...spare];
  // With one output there are no directions to keep, and a neuron's sign goes into its weights.
  const signs = all.map(({ direction }, i) => (i >= neurons.length ? 0 : classes ? 1 : direction[0]));
  const gather = (length: number, pick: (neuron: Neuron, i: number) => Float64Array) => stack(all.map(pick), length);
  return startFromUnits(form, {
    gates: gather(width, ({ vector }) => vector),
    weights: gather(width, ({ vector }, i) => vector.map((weight) => signs[i] * weight)),
    ...(classes && { directions: gather(classes, ({ direction }) => direction) }),
    linear: network.linear,
  });
}

/** The exact form gives a neuron for each vᵢ and each wᵢ that is not zero. The others keep the gates that are in use. */
export function networkOf(form: ConvexForm, point: Start): Network {
  const { gates, directions } = point.fixed;
  const { v, w, ...rest } = point.weights;
  const indices = Array.from({ length: gates.shape[0] }, (_, i) => i);
  if (form === "exact") {
    const neuronsOf = (rows: Tensor, sign: number): Neuron[] =>
      indices.map((i) => ({
        vector: rowOf(rows, i),
        direction: directions ? rowOf(directions, i).map((entry) => sign * entry) : Float64Array.of(sign),
      }));
    const empty = emptyNetwork({ width: gates.shape[1], classes: directions?.shape[1] });
    return withNeurons({ ...empty, ...rest }, [...neuronsOf(v, 1), ...neuronsOf(w as Tensor, -1)]);
  }
  const net = asRelaxed(point).weights.v;
  const used = indices.filter((i) => norm(rowOf(net, i)) > 0);
  const select = (matrix: Tensor): Tensor =>
    stack(
      used.map((i) => rowOf(matrix, i)),
      matrix.shape[1],
    );
  return { gates: select(gates), weights: select(net), ...(directions && { directions: select(directions) }), ...rest };
}
