/**
 * Products with a sparse matrix S, each beside its gradient. The three are each other's gradients, so they have
 * derivatives of every order. They trust their arguments.
 */
import { gatherInto, type Pattern, sampleProduct, scatter } from "../tensor/compute/sparse.js";
import { allocate } from "../tensor/memory/arena.js";
import type { Tensor } from "../tensor/tensor.js";
import { record } from "./tape.js";

/** @internal Σ S·W over one or more terms, where each S holds ones: a layer on sparse bits is a sum of a few rows. */
export function sparseLayer(terms: readonly (readonly [S: Pattern, W: Tensor])[]): Tensor {
  const output = allocate([terms[0][0].rows, terms[0][1].shape[1]]);
  for (const [i, [S, W]] of terms.entries()) gatherInto(output, S, undefined, W, i > 0);
  const inputs = terms.map(([, W]) => W);
  return record(output, inputs, (g, _, __, index) => transposedProduct(terms[index][0], undefined, g), false);
}

/** S·W, where S has these values, or else ones. */
function product(S: Pattern, values: Tensor | undefined, W: Tensor): Tensor {
  const output = gatherInto(allocate([S.rows, W.shape[1]]), S, values, W);
  return record(output, values ? [W, values] : [W], (g, [dense, factors], _, index) =>
    index === 0 ? transposedProduct(S, factors, g) : sampledProduct(S, g, dense),
  );
}

/** Sᵀ·G. */
function transposedProduct(S: Pattern, values: Tensor | undefined, G: Tensor): Tensor {
  return record(scatter(S, values, G), values ? [G, values] : [G], (g, [dense, factors], _, index) =>
    index === 0 ? product(S, factors, g) : sampledProduct(S, dense, g),
  );
}

/** @internal The entries of a·bᵀ at the places of S, as a vector. */
export function sampledProduct(S: Pattern, a: Tensor, b: Tensor): Tensor {
  return record(sampleProduct(S, a, b), [a, b], (g, [left, right], _, index) =>
    index === 0 ? product(S, g, right) : transposedProduct(S, g, left),
  );
}
