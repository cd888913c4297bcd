/** The two fits to the clicked points. Each runs in rounds, with a picture after every round. */
import {
  type ConvexReluResult,
  concat,
  IcnnClassifier,
  matmul,
  mean,
  ones,
  randn,
  relu,
  sigmoid,
  solveConvexRelu,
  sub,
  sum,
  type Tensor,
  tensor,
  transpose,
} from "convexnet";
import type { Picture, Points, Update } from "./messages.js";

const MAX_ROUNDS = 30;
const STEPS_PER_ROUND = 32;
const BATCH_SIZE = 32;
const GATES = 100;
const TOLERANCES = [0.9, 0.7, 0.5, 0.3, 0.2, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];
/** The sides of the pictures during a fit and at its end. */
const DRAFT_SIDE = 56;
const FINAL_SIDE = 168;

/** A function of the plane, at the centres of a grid's cells. */
function draw(side: number, valuesAt: (places: Tensor) => Tensor): Picture {
  const ticks = Array.from({ length: side }, (_, i) => (2 * i + 1) / side - 1);
  const values = ticks.flatMap((y) => valuesAt(tensor(ticks.map((x) => [x, -y]))).toArray<number[]>()).flat();
  return { side, values: Float32Array.from(values) };
}

export async function* fitIcnn({ X, labels }: Points, signal: AbortSignal): AsyncIterable<Update> {
  const epochs = Math.ceil(STEPS_PER_ROUND / Math.ceil(X.length / BATCH_SIZE));
  const model = new IcnnClassifier({ hidden: [64, 64], epochs, batchSize: BATCH_SIZE });
  const regions = (places: Tensor): Tensor => tensor(model.predict(places) as number[]);
  // A loss of zero means that every point has its margin.
  for (let round = 1, loss = 1; round <= MAX_ROUNDS && loss > 0; round++) {
    const losses: number[] = [];
    await model.fitAsync(X, labels, { signal, warmStart: true, onProgress: (progress) => losses.push(progress.loss) });
    loss = mean(losses).item();
    const right = model.predict(X).filter((label, i) => label === labels[i]).length;
    const text = `${right} of ${X.length} points are right after ${round * epochs} epochs.`;
    yield { text, measure: loss, picture: draw(DRAFT_SIDE, regions) };
  }
  yield { picture: draw(FINAL_SIDE, regions) };
}

function withBias(X: Tensor): Tensor {
  return concat([X, ones([X.shape[0], 1])], 1);
}

/** The network Σ relu(x·vᵢ) − relu(x·wᵢ) that a solution of the exact form stands for. */
function probabilities({ v, w }: ConvexReluResult, places: Tensor): Tensor {
  const [added, subtracted] = [v, w].map((weights) => relu(matmul(withBias(places), transpose(weights))));
  return sigmoid(sum(sub(added, subtracted), 1));
}

export function* fitRelu({ X, labels }: Points): Iterable<Update> {
  const gates = randn([GATES, 3]);
  const problem = { X: withBias(tensor(X)), y: labels, loss: "logistic", beta: 1e-3, gates } as const;
  let warmStart: ConvexReluResult | undefined;
  for (const tolerance of TOLERANCES) {
    const result = solveConvexRelu(problem, { tolerance, warmStart });
    const { objective, lowerBound } = result;
    const gap = (objective - lowerBound) / objective;
    yield {
      text: `Gap ${gap.toExponential(1)}: the objective is ${objective.toFixed(7)}, and none is below ${lowerBound.toFixed(7)}.`,
      measure: gap,
      picture: draw(tolerance === TOLERANCES.at(-1) ? FINAL_SIDE : DRAFT_SIDE, (places) =>
        probabilities(result, places),
      ),
    };
    warmStart = result;
  }
}
