import type { Task } from "../../../common/task.js";
import { rowRange } from "../../../solvers/linalg/slices.js";
import { addScaledAt } from "../../../solvers/linalg/vectors.js";
import { Tensor } from "../../../tensor/tensor.js";
import { forEachChunk } from "../../data/rows.js";
import type { Weights } from "../../training/loop.js";
import type { Bits } from "./bits.js";
import { InputBuilder, logitsOf, unitsOf, weightsAt } from "./network.js";

/** Enough entries to repay the calls, and few enough for their units to stay in the cache. */
const CHUNK = 512;

/** Goes through all the sequences together, place by place, with each one's sum over its earlier entries. */
export class Sweep {
  private readonly sums: Tensor;
  private readonly builder: InputBuilder;

  constructor(
    private readonly weights: Weights,
    private readonly bits: Bits,
  ) {
    const width = weights.earlier.shape[1];
    this.sums = new Tensor(new Float64Array(bits.count * width), [bits.count, width]);
    this.builder = new InputBuilder(bits);
  }

  /** Visits the last layer's units at `place`, some sequences at a time. All earlier places must have been passed. */
  look(place: number, visit: (sequences: Int32Array, units: Tensor, logits: () => Tensor) => void): Task<void> {
    const weights = weightsAt(this.weights, place);
    const visitChunk = (sequences: Int32Array): void => {
      const inputs = this.builder.atPlace(sequences, place, rowRange(this.sums, sequences[0], sequences.length));
      const units = unitsOf(weights, inputs);
      visit(sequences, units, () => logitsOf(weights, units, inputs.places));
    };
    return forEachChunk(this.bits.count, visitChunk, CHUNK);
  }

  /** Takes the entries at `place` into the sums. */
  pass(place: number): void {
    const { bits, sums } = this;
    const width = sums.shape[1];
    for (let sequence = 0; sequence < bits.count; sequence++) {
      if (bits.at(sequence, place) === 0) continue;
      addScaledAt(sums.data, sequence * width, 1, this.weights.earlier.data, place * width, width);
    }
  }
}
