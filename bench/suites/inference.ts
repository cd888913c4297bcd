import { abs, Icnn, IcnnClassifier, type IcnnProblem, type Minimum, mul, randn } from "convexnet";
import { imageRows, loadMnist } from "../../examples/support/mnist.js";
import { compare, type Row, timeAll, within } from "../harness.js";
import { highsPeer, type Peer } from "../peers/lp.js";
import { backward, forward, type PlainLayer, projectedGradient } from "../peers/network-loops.js";

export type Size = [inputs: number, hidden: number[]];

export const SMALL: Size = [8, [64, 64]];
const LARGE: Size = [64, [256, 256]];
const SIZES: Size[] = [SMALL, [2, [200, 200]], [10, [600, 200]], LARGE];
export const BOX = { lower: -1, upper: 1 };
const SEQUENCE = 10;
/** highs is timed on this many digits, and `predict` on all 10,000. */
const PEER_DIGITS = 30;

export const describe = ([inputs, hidden]: Size): string => `${hidden.join("-")}, ${inputs} inputs`;
export const normals = (rows: number, columns: number, deviation: number, seed: number): number[][] =>
  mul(randn([rows, columns], { seed }), deviation).toArray<number[][]>();

/** Random layers with about half of their units on, whose minimum is inside the box. */
export function randomLayers([inputs, hidden]: Size): PlainLayer[] {
  return [...hidden, 1].map((units, layer) => {
    const before = hidden[layer - 1];
    const seed = 100 * inputs + 3 * layer;
    return {
      Wz: layer > 0 ? mul(abs(randn([units, before], { seed })), 1.25 / before).toArray<number[][]>() : undefined,
      Wy: normals(units, inputs, (units === 1 ? 0.02 : 1) / Math.sqrt(inputs), seed + 1),
      b: normals(1, units, 0.2, seed + 2)[0].map((bias) => (layer > 0 ? bias - 0.1 : bias)),
    };
  });
}

function againstHighs(highs: Peer, feature: string, size: Size, problem: IcnnProblem, negativeSlope = 0): Promise<Row> {
  const f = Icnn.fromWeights(randomLayers(size), { activation: { negativeSlope } });
  const solve = highs(f.toLp(problem));
  const { y, iterations } = f.minimize(problem);
  const inside = y.filter((entry) => Math.abs(entry) < 1).length;
  return compare({
    feature,
    input: describe(size),
    ours: () => f.minimize(problem).value,
    peers: { highs: () => solve().objective ?? Number.NaN },
    agree: within(1e-6),
    note: `${iterations} pivots${problem.domain === BOX ? `; ${inside} inputs off their bounds` : ""}`,
  });
}

/** The linear term takes a random walk, in steps that move the minimiser by a few hundredths. */
function warmSequence(size: Size): Promise<Row> {
  const f = Icnn.fromWeights(randomLayers(size));
  const steps = normals(SEQUENCE, f.inputs, 0.005 / f.inputs, 1);
  const terms = steps.map((step, t) => step.map((_, i) => steps.slice(0, t + 1).reduce((sum, row) => sum + row[i], 0)));
  const first = f.minimize({ domain: BOX });
  const run = (isWarm: boolean) => (): number[] => {
    let earlier: Minimum = first;
    return terms.map((linear) => {
      earlier = f.minimize({ domain: BOX, linear, warmStart: isWarm ? earlier : undefined });
      return earlier.value;
    });
  };
  const input = `${describe(size)}, ${SEQUENCE} nearby problems`;
  return compare({
    feature: "Icnn.minimize, warmStart",
    input,
    ours: run(true),
    peers: { "cold starts": run(false) },
    agree: within(1e-8),
  });
}

function smooth(size: Size): Promise<Row> {
  const f = Icnn.fromWeights(randomLayers(size), { activation: { softplusBeta: 20 } });
  return compare({
    feature: "Icnn.minimize, softplus",
    input: describe(size),
    ours: () => f.minimize({ domain: BOX }).value,
    peers: { "projected gradient on Icnn.gradient": () => projectedGradient(f, 1e-9) },
    agree: within(1e-7),
  });
}

async function* evaluation(size: Size, points: number): AsyncIterable<Row> {
  const layers = randomLayers(size);
  const f = Icnn.fromWeights(layers);
  const Y = normals(points, f.inputs, 1, 2);
  const input = `${describe(size)}, ${points} ${points === 1 ? "point" : "points"}`;
  const row = (feature: string, ours: () => ArrayLike<number>, loops: () => ArrayLike<number>): Promise<Row> =>
    compare({ feature, input, ours, peers: { "plain loops": loops }, agree: within(1e-10) });
  yield await row(
    "Icnn.value",
    () => f.value(Y),
    () => Y.map((y) => forward(layers, y)[layers.length - 1][0]),
  );
  yield await row(
    "Icnn.gradient",
    () => f.gradient(Y).data,
    () => Y.flatMap((y) => backward(layers, y)),
  );
}

/** Calls that only copy weights, beside the copying of the same weights as nested arrays. */
async function* conversions(size: Size): AsyncIterable<Row> {
  const layers = randomLayers(size);
  const f = Icnn.fromWeights(layers);
  const calls = {
    "Icnn.fromWeights": () => Icnn.fromWeights(layers),
    "Icnn.weights": () => f.weights(),
    "Icnn.toLp": () => f.toLp(),
  };
  const [copy, ...times] = await timeAll<unknown>([() => structuredClone(layers), ...Object.values(calls)]);
  for (const [i, feature] of Object.keys(calls).entries()) {
    const ours = times[i].ms;
    yield {
      feature,
      input: describe(size),
      ours,
      peer: "structuredClone of the weights",
      theirs: copy.ms,
      ratio: copy.ms / ours,
    };
  }
}

async function digits(highs: Peer): Promise<Row> {
  const { images, labels } = loadMnist("train");
  const model = new IcnnClassifier({ hidden: [600, 200], epochs: 1 }).fit(images, labels);
  const test = loadMnist("test").images;
  const energies = imageRows(test, PEER_DIGITS).map((x) => model.energy(x));
  const solvers = energies.map((f) => highs(f.toLp({ domain: "simplex" })));
  const [ours, theirs] = await timeAll<ArrayLike<number>>([
    () => model.predictSoft(test).data,
    () => solvers.map((solve) => solve().objective ?? Number.NaN),
  ]);
  const soft = Array.from(ours.result);
  const minima = energies.map((f, row) => f.value([soft.slice(10 * row, 10 * row + 10)])[0]);
  if (!within(1e-7)(minima, theirs.result)) throw new Error("predict: highs finds other optima");
  const [own, peer] = [ours.ms / test.shape[0], theirs.ms / PEER_DIGITS];
  const vertices = (100 * soft.filter((entry) => entry === 1).length) / test.shape[0];
  return {
    feature: "IcnnClassifier.predict",
    input: "MNIST, 600-200, a digit",
    ours: own,
    peer: "highs",
    theirs: peer,
    ratio: peer / own,
    note: `trained for one epoch; ${vertices.toFixed(0)}% of the optima are vertices`,
  };
}

export default async function* suite(): AsyncIterable<Row> {
  const highs = await highsPeer();
  // Both sides need some hundred calls to be compiled at their best, so the first contest is not reported.
  for (let round = 0; round < 3; round++) await againstHighs(highs, "", SMALL, { domain: BOX });
  for (const size of SIZES) yield await againstHighs(highs, "Icnn.minimize, box", size, { domain: BOX });
  for (const size of [SMALL, LARGE]) {
    const A = normals(size[0], size[0], 1, 3);
    const domain = { ...BOX, A, rowUpper: A.map((_, r) => (r % 4 === 0 ? -0.1 : 0.5)) };
    yield await againstHighs(highs, "Icnn.minimize, polytope", size, { domain });
    yield await againstHighs(highs, "Icnn.minimize, leaky, all of space", size, {}, 0.1);
  }
  for (const size of SIZES) yield await warmSequence(size);
  for (const size of [SMALL, LARGE]) yield await smooth(size);
  yield* evaluation(SMALL, 1);
  yield* evaluation(LARGE, 1);
  yield* evaluation(LARGE, 500);
  for (const size of [SMALL, LARGE]) yield* conversions(size);
  yield await digits(highs);
}
