/** Two-layer networks on rows that end in a 1. */
import * as v from "valibot";
import { gate, relu } from "../../autodiff/elementwise.js";
import { dense, matmul } from "../../autodiff/matmul.js";
import { sum } from "../../autodiff/reductions.js";
import type { Task } from "../../common/task.js";
import { normAt } from "../../solvers/linalg/vectors.js";
import { Tensor } from "../../tensor/tensor.js";
import { dependent, storedTensor } from "../state-schemas.js";
import { forEachRun, inputsOf, type Rows } from "./dataset.js";

const { sqrt } = Math;

/** Σ alphaⱼ·relu(Uⱼ·x). */
export type Neurons = { U: Tensor; alpha: Tensor };

/** Σ 1[gatesᵢ·x > 0]·(weightsᵢ·x). */
export type GatedUnits = { gates: Tensor; weights: Tensor };

export type Network = Neurons | GatedUnits;

export function unitsOf(network: Network): number {
  return ("U" in network ? network.U : network.gates).shape[0];
}

/** The network's output for each row of `X`, in ops. */
export function outputs(network: Network, X: Tensor): Tensor {
  if ("U" in network) return matmul(relu(dense([[X, network.U]])), network.alpha);
  return sum(gate(dense([[X, network.weights]]), dense([[X, network.gates]])), 1);
}

/** Writes the network's output for each row into `out`. */
export function writeOutputs(network: Network, source: Rows, out: Float64Array): Task<void> {
  return forEachRun(source, unitsOf(network), (rows) => {
    out.set(outputs(network, inputsOf(source, rows)).data, rows[0]);
  });
}

export function rowOf({ data, shape }: Tensor, row: number): Float64Array {
  return data.subarray(row * shape[1], (row + 1) * shape[1]);
}

export function stack(rows: readonly Float64Array[], width: number): Tensor {
  const data = new Float64Array(rows.length * width);
  for (const [i, row] of rows.entries()) data.set(row, i * width);
  return new Tensor(data, [rows.length, width]);
}

/** The neuron sign·relu(vector·x). In the convex program its vector is a vᵢ or a wᵢ. */
export interface Term {
  vector: Float64Array;
  sign: number;
}

export function termsOf({ U, alpha }: Neurons): Term[] {
  return Array.from(alpha.data, (weight, j) => ({
    vector: rowOf(U, j).map((entry) => entry * Math.abs(weight)),
    sign: weight < 0 ? -1 : 1,
  }));
}

/** The terms that are not zero, each split evenly between the layers so that its weight decay is β·‖vector‖. */
export function neuronsOf(terms: readonly Term[], width: number): Neurons {
  const live = terms
    .map((term) => ({ ...term, root: sqrt(normAt(term.vector, 0, width)) }))
    .filter(({ root }) => root > 0);
  const U = stack(
    live.map(({ vector, root }) => vector.map((entry) => entry / root)),
    width,
  );
  return {
    U,
    alpha: new Tensor(
      Float64Array.from(live, ({ sign, root }) => sign * root),
      [live.length],
    ),
  };
}

/** The networks of one kind on rows of this width, for reading files. */
export function storedNetwork(isGated: boolean, width: number): v.GenericSchema {
  const first = storedTensor(-1, width);
  return isGated
    ? dependent(v.object({ gates: first }), ({ gates }) =>
        v.strictObject({ gates: first, weights: storedTensor(...gates.shape) }),
      )
    : dependent(v.object({ U: first }), ({ U }) => v.strictObject({ U: first, alpha: storedTensor(U.shape[0]) }));
}
