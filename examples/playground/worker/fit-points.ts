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
import type { Points, Update } from "../messages.js";
import { pictureOf } from "./grid.js";

const MAX_ROUNDS = 30;
const STEPS_PER_ROUND = 32;
const BATCH_SIZE = 32;
const GATES = 100;
/** So weak a penalty that a lone point among those of the other colour is worth a neuron. */
const BETA = 2e-5;
const TOLERANCES = [0.9, 0.7, 0.5, 0.3, 0.2, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];
/** The sides of the pictures during a fit and at its end. */
const DRAFT_SIDE = 56;
const FINAL_SIDE = 168;

export async function* fitIcnn({ X, labels }: Points, signal: AbortSignal): AsyncIterable<Update> {
  const epochs = Math.ceil(STEPS_PER_ROUND / Math.ceil(X.length / BATCH_SIZE));
  // As the pixels of an image, both coordinates share one scale, so that the model sees the distances that the eye does.
  const model = new IcnnClassifier({ image: [1, 1, 2], hidden: [64, 64], epochs, batchSize: BATCH_SIZE });
  const regions = (places: Tensor): Tensor => tensor(model.predict(places) as number[]);
  // A loss of zero means that every point has its margin.
  for (let round = 1, loss = 1; round <= MAX_ROUNDS && loss > 0; round++) {
    const losses: number[] = [];
    await model.fitAsync(X, labels, { signal, warmStart: true, onProgress: (progress) => losses.push(progress.loss) });
    loss = mean(losses).item();
    const right = model.predict(X).filter((label, i) => label === labels[i]).length;
    const text = `${right} of ${X.length} points are right after ${round * epochs} epochs.`;
    yield { text, measure: loss, scene: { picture: pictureOf(DRAFT_SIDE, regions) } };
  }
  yield { scene: { picture: pictureOf(FINAL_SIDE, regions) } };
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
  const problem = { X: withBias(tensor(X)), y: labels, loss: "logistic", beta: BETA, gates } as const;
  let warmStart: ConvexReluResult | undefined;
  for (const tolerance of TOLERANCES) {
    const result = solveConvexRelu(problem, { tolerance, warmStart });
    const { objective, lowerBound, gap } = result;
    const right = labels.filter(
      (label, i) => label === Math.round(probabilities(result, tensor([X[i]])).item()),
    ).length;
    const side = tolerance === TOLERANCES.at(-1) ? FINAL_SIDE : DRAFT_SIDE;
    yield {
      text: `${right} of ${X.length} points are right. Gap ${gap.toExponential(1)}: the objective is ${objective.toPrecision(6)}, and none is below ${lowerBound.toPrecision(6)}.`,
      measure: gap,
      scene: { picture: pictureOf(side, (places) => probabilities(result, places)) },
    };
    warmStart = result;
  }
}
