/** The poster's theorem: with every activation pattern, the convex program has the ReLU network's global optimum. */
import {
  adam,
  add,
  matmul,
  mean,
  mul,
  randn,
  relu,
  softplus,
  solveConvexRelu,
  square,
  sub,
  sum,
  tensor,
  transpose,
  valueAndGrad,
} from "convexnet";
import { emptyNetwork, withNeurons } from "../../../src/models/convex-relu/stages/neurons.js";
import { regressionData } from "../../support/regression.js";

const BETA = 0.02;

/** In the plane, the lines x·u = 0 cut the directions into arcs. One gate from each arc gives every pattern. */
function allGates(X) {
  const cuts = X.flatMap(([a, b]) => [Math.atan2(a, -b), Math.atan2(-a, b)]).sort((a, b) => a - b);
  return cuts
    .map((cut, i) => (cut + (cuts[i + 1] ?? cuts[0] + 2 * Math.PI)) / 2)
    .map((t) => [Math.cos(t), Math.sin(t)]);
}

function nonconvexObjective({ U, alpha }, X, y, loss) {
  const p = matmul(relu(matmul(X, transpose(U))), alpha);
  const losses = loss === "squared" ? mul(0.5, square(sub(p, y))) : sub(softplus(p), mul(y, p));
  return add(mean(losses), mul(BETA / 2, add(sum(square(U)), sum(square(alpha)))));
}

/** The lowest objective that one run of Adam meets. */
function descend(seed, data) {
  const weights = { U: mul(0.3, randn([24, 2], { seed })), alpha: mul(0.3, randn([24], { seed: seed + 100 })) };
  const optimizer = adam(weights, { learningRate: 0.02 });
  let least = Number.POSITIVE_INFINITY;
  for (let step = 0; step < 700; step++) {
    const { value, grad } = valueAndGrad(nonconvexObjective)(weights, ...data);
    least = Math.min(least, value.item());
    optimizer.step(grad);
  }
  return least;
}

test.each(["squared", "logistic"])(
  "the %s loss: the recovered network attains the optimum, and descent never beats it",
  (loss) => {
    const { X, y } = regressionData(7, 9, 2, loss, 0.8);
    const result = solveConvexRelu({ X, y, loss, beta: BETA, gates: allGates(X) }, { tolerance: 1e-9 });
    const termsOf = (matrix, sign) =>
      matrix.toArray().map((row) => ({ vector: Float64Array.from(row), direction: Float64Array.of(sign) }));
    const network = withNeurons(emptyNetwork({ width: 2 }), [...termsOf(result.v, 1), ...termsOf(result.w, -1)]);
    const data = [tensor(X), tensor(y), loss];
    expect(network.alpha.size).toBeGreaterThan(1);
    expect(nonconvexObjective(network, ...data).item() / result.objective).toBeCloseTo(1, 9);

    const best = Math.min(...[0, 1, 2].map((seed) => descend(seed, data)));
    expect(best).toBeGreaterThanOrEqual(result.lowerBound);
    expect(best).toBeLessThan(1.05 * result.objective);
  },
);
