/**
 * The network that gives the logit of the entry at place p of a sequence x:
 *
 *   h₀ = relu(Σₖ windowₖ·x[p − lagₖ] + Σ_{j<p} earlierⱼ·xⱼ + bias0[p]),   hₗ = relu(Wₗ·hₗ₋₁ + biasₗ[p]),
 *   logit = output[p]·h_last + intercept[p].
 *
 * The sum over earlier entries is NADE's (Larochelle and Murray, 2011): one running sum serves all places.
 */
import { add, relu } from "../../../autodiff/elementwise.js";
import { dense } from "../../../autodiff/matmul.js";
import { cumulativeSum } from "../../../autodiff/reductions.js";
import { sampledProduct, sparseLayer } from "../../../autodiff/sparse.js";
import { withShape } from "../../../autodiff/views.js";
import { rowRange } from "../../../solvers/linalg/slices.js";
import { type Pattern, PatternBuilder } from "../../../tensor/compute/sparse.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { mapValues, type Weights } from "../../training/loop.js";
import type { Bits } from "./bits.js";

export type Shapes = Record<string, [rows: number, columns: number]>;

/** The shape of each tensor, for layers of these widths. */
export function shapesOf(length: number, windowSize: number, widths: readonly number[]): Shapes {
  const shapes: Shapes = { window: [windowSize, widths[0]], earlier: [length, widths[0]] };
  for (const [layer, width] of widths.entries()) {
    if (layer > 0) shapes[`W${layer}`] = [width, widths[layer - 1]];
    shapes[`bias${layer}`] = [length, width];
  }
  return { ...shapes, output: [length, widths[widths.length - 1]], intercept: [length, 1] };
}

/** The weights for the entries at one place, as if it were the only one. */
export function weightsAt(weights: Weights, place: number): Weights {
  return mapValues(weights, (tensor, name) =>
    /^(bias|output|intercept)/.test(name) ? rowRange(tensor, place, 1) : tensor,
  );
}

/** What the network reads to predict some entries, with one row an entry. */
export interface EntryInputs {
  windows: Pattern;
  places: Pattern;
  /** Picks each entry's sum over the earlier entries out of `sums`. */
  pasts: Pattern;
  sums: Tensor;
}

/** The last layer's units. */
export function unitsOf(weights: Weights, { windows, places, pasts, sums }: EntryInputs): Tensor {
  let units = relu(
    sparseLayer([
      [windows, weights.window],
      [places, weights.bias0],
      [pasts, sums],
    ]),
  );
  for (let layer = 1; `W${layer}` in weights; layer++) {
    units = relu(dense([[units, weights[`W${layer}`]]], sparseLayer([[places, weights[`bias${layer}`]]])));
  }
  return units;
}

export function logitsOf({ output, intercept }: Weights, units: Tensor, places: Pattern): Tensor {
  return add(sampledProduct(places, units, output), withShape(sparseLayer([[places, intercept]]), [places.rows]));
}

/** Collects the inputs of some entries. */
export class InputBuilder {
  private readonly windows = new PatternBuilder();
  private readonly places = new PatternBuilder();
  private readonly pasts = new PatternBuilder();
  private readonly ones = new PatternBuilder();

  constructor(private readonly bits: Bits) {}

  /** `past` is the row of the sums that the entry reads, or -1 if no earlier entry is 1. */
  private add(cell: number, place: number, past: number): void {
    const { bits, windows, places, pasts } = this;
    windows.addBits(bits.cells, cell, bits.layout.lags);
    windows.endRow();
    places.add(place);
    places.endRow();
    if (past >= 0) pasts.add(past);
    pasts.endRow();
  }

  private finish(sums: Tensor, length = this.bits.length): EntryInputs {
    const { layout } = this.bits;
    const [windows, places] = [this.windows.finish(layout.lags.length), this.places.finish(length)];
    return { windows, places, pasts: this.pasts.finish(sums.shape[0]), sums };
  }

  /** The entries at one place of some sequences, for `weightsAt`. Their sums so far are the rows of `sums`. */
  atPlace(sequences: Int32Array, place: number, sums: Tensor): EntryInputs {
    for (let i = 0; i < sequences.length; i++) this.add(this.bits.cellOf(sequences[i], place), 0, i);
    return this.finish(sums, 1);
  }

  /** The entries of whole sequences in order, or those that `isWanted` picks. The sums are in ops. */
  ofSequences(
    { earlier }: Weights,
    sequences: Int32Array,
    isWanted?: (cell: number, place: number) => boolean,
  ): EntryInputs {
    const { cells, offsets, stride, length } = this.bits;
    const count = sequences.length;
    const ones = Array.from(sequences, (sequence, i) => {
      const found: number[] = [];
      for (let place = 0; place < length; place++) {
        const cell = sequence * stride + offsets[place];
        if (isWanted === undefined || isWanted(cell, place)) this.add(cell, place, (found.length - 1) * count + i);
        if (cells[cell] === 1) found.push(place);
      }
      return found;
    });
    // The sums change only at a 1. Row k·count + i is that of sequence i, after its 1 number k.
    const most = ones.reduce((largest, found) => Math.max(largest, found.length), 0);
    for (let k = 0; k < most; k++) {
      for (const found of ones) {
        if (k < found.length) this.ones.add(found[k]);
        this.ones.endRow();
      }
    }
    const width = earlier.shape[1];
    const terms = withShape(sparseLayer([[this.ones.finish(length), earlier]]), [most, count * width]);
    return this.finish(withShape(cumulativeSum(terms), [most * count, width]));
  }
}
