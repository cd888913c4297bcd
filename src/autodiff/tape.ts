/**
 * Reverse-mode differentiation. While a gradient is in progress, each op whose inputs depend on its variables is
 * written to the tape; the backward pass then walks the tape from its end. It knows no op. Each gradient in progress
 * owns one bit of `Tensor.traces`, so nested gradients never confuse their variables, and since the backward pass is
 * made of ops, an outer gradient records it like any other computation.
 */
import { type Tensor, view } from "../tensor/tensor.js";

/** The gradient by input number `index`, given the gradient by the output. It must be written in ops. */
export type Backward = (gradient: Tensor, inputs: Tensor[], output: Tensor, index: number) => Tensor;

interface Entry {
  output: Tensor;
  inputs: Tensor[];
  backward: Backward;
}

/** One bit a level must fit a small integer. */
const MAX_DEPTH = 30;

const tape: Entry[] = [];
let depth = 0;
/** The bits of the gradients that are recording. */
let recording = 0;

function push(output: Tensor, inputs: Tensor[], backward: Backward, traces: number): Tensor {
  output.traces = traces;
  output.slot = tape.push({ output, inputs, backward }) - 1;
  return output;
}

/** Notes that the new tensor `output` came from `inputs`, and returns it. */
export function record(output: Tensor, inputs: Tensor[], backward: Backward): Tensor {
  let traces = 0;
  for (let i = 0; i < inputs.length; i++) traces |= inputs[i].traces;
  traces &= recording;
  return traces === 0 ? output : push(output, inputs, backward, traces);
}

/** Runs `body` with nothing recorded, so that its results are constants to every gradient in progress. */
export function untraced<Result>(body: () => Result): Result {
  const outer = recording;
  recording = 0;
  try {
    return body();
  } finally {
    recording = outer;
  }
}

const passThrough: Backward = (gradient) => gradient;

/** One gradient in progress. Whoever opens it closes it, in a `finally`. */
export class Trace {
  private readonly bit = 1 << depth;
  private readonly start = tape.length;
  private readonly outer = recording;

  constructor() {
    if (depth === MAX_DEPTH)
      throw new RangeError(`gradients are nested too deeply; expected at most ${MAX_DEPTH} levels`);
    depth++;
    recording |= this.bit;
  }

  /** A variable of this gradient with the value of `source`. Make them all before anything else is recorded. */
  variable(source: Tensor): Tensor {
    const alias = view(source, source.shape, source.stride);
    return push(alias, [source], passThrough, (source.traces & this.outer) | this.bit);
  }

  /** The gradients by the variables, in their order; undefined for one that `output` does not depend on. */
  backward(
    output: Tensor,
    seed: Tensor,
    variables: number,
    add: (a: Tensor, b: Tensor) => Tensor,
  ): (Tensor | undefined)[] {
    const { bit, start } = this;
    recording = this.outer;
    const last = output.traces & bit ? output.slot - start : -1;
    const gradients = new Array<Tensor | undefined>(Math.max(last + 1, variables)).fill(undefined);
    if (last >= 0) gradients[last] = seed;
    for (let place = last; place >= variables; place--) {
      const gradient = gradients[place];
      if (gradient === undefined) continue;
      gradients[place] = undefined;
      const { output: result, inputs, backward } = tape[start + place];
      for (let index = 0; index < inputs.length; index++) {
        if ((inputs[index].traces & bit) === 0) continue;
        const share = backward(gradient, inputs, result, index);
        const target = inputs[index].slot - start;
        const earlier = gradients[target];
        gradients[target] = earlier === undefined ? share : add(earlier, share);
      }
    }
    return gradients;
  }

  /** Drops the entries that no outer gradient needs. Tensors that escaped become constants. */
  close(): void {
    let kept = this.start;
    for (let place = kept; place < tape.length; place++) {
      const entry = tape[place];
      entry.output.traces &= ~this.bit;
      if (entry.output.traces === 0) continue;
      entry.output.slot = kept;
      tape[kept++] = entry;
    }
    tape.length = kept;
    recording = this.outer;
    depth--;
  }
}
