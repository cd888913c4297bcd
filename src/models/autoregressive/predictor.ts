import { withRoom } from "../../common/key-index.js";
import type { Random } from "../../common/random.js";
import { runTask } from "../../common/task.js";
import { sigmoid, softplus } from "../../solvers/proximal/losses/logistic.js";
import { type Network, writeOutputs } from "../convex-relu/network.js";
import { BinaryWindows } from "./binary-windows.js";
import type { Encoding } from "./pieces.js";
import type { Layout, Windows } from "./window.js";

const { log, PI } = Math;

/** The distribution of some entries given their windows, in standardised units. */
export interface Predictor {
  /** Moves on to these entries. The other methods take an entry's index among them. */
  look(windows: Windows): void;
  mean(entry: number): number;
  logDensity(entry: number, value: number): number;
  draw(entry: number, random: Random): number;
}

/** The most distinct windows whose outputs are remembered. */
const MAX_REMEMBERED = 2 ** 20;

/** Bernoulli entries. Most windows have been seen before, so the network runs once for each distinct one. */
class BernoulliPredictor implements Predictor {
  private windows: BinaryWindows;
  private numbers = new Int32Array(0);
  /** For each distinct window: the probability of a 1, and the logarithms of those of a 0 and of a 1. */
  private answers = new Float64Array(0);

  constructor(
    private readonly layout: Layout,
    private readonly network: Network,
  ) {
    this.windows = new BinaryWindows(layout);
  }

  look(windows: Windows): void {
    if (this.windows.count > MAX_REMEMBERED) this.windows = new BinaryWindows(this.layout);
    const known = this.windows.count;
    this.numbers = withRoom(this.numbers, windows.count);
    this.windows.identify(windows, this.numbers);
    if (this.windows.count === known) return;
    const logits = new Float64Array(this.windows.count - known);
    runTask(writeOutputs(this.network, this.windows.rowsFrom(known), logits));
    this.answers = withRoom(this.answers, 3 * this.windows.count);
    for (let i = 0, at = 3 * known; i < logits.length; i++) {
      this.answers[at++] = sigmoid(logits[i]);
      this.answers[at++] = -softplus(logits[i]);
      this.answers[at++] = -softplus(-logits[i]);
    }
  }

  mean(entry: number): number {
    return this.answers[3 * this.numbers[entry]];
  }

  logDensity(entry: number, value: number): number {
    return this.answers[3 * this.numbers[entry] + 1 + (value | 0)];
  }

  draw(entry: number, random: Random): number {
    return random.uniform() < this.mean(entry) ? 1 : 0;
  }
}

/** The network's output plus Gaussian noise. */
class GaussianPredictor implements Predictor {
  private means = new Float64Array(0);
  /** The logarithm of the density at its peak, in the caller's units. */
  private readonly logPeak: number;

  constructor(
    private readonly encoding: Encoding,
    private readonly network: Network,
    private readonly deviation: number,
  ) {
    this.logPeak = -log(2 * PI) / 2 - log(deviation) - log(encoding.scaling.scale[0]);
  }

  look(windows: Windows): void {
    this.means = withRoom(this.means, windows.count);
    runTask(writeOutputs(this.network, this.encoding.layout.rowsOf(windows), this.means));
  }

  mean(entry: number): number {
    return this.means[entry];
  }

  logDensity(entry: number, value: number): number {
    return this.logPeak - ((value - this.means[entry]) / this.deviation) ** 2 / 2;
  }

  draw(entry: number, random: Random): number {
    return this.means[entry] + this.deviation * random.normal();
  }
}

/** `deviation` is that of the noise, which only the squared loss has. */
export function createPredictor(encoding: Encoding, network: Network, deviation: number): Predictor {
  if (encoding.loss === "logistic") return new BernoulliPredictor(encoding.layout, network);
  return new GaussianPredictor(encoding, network, deviation);
}
