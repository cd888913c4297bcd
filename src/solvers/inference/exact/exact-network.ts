import { transposed } from "../../../tensor/compute/matmul.js";
import type { Tensor } from "../../../tensor/tensor.js";
import type { Evaluator } from "../evaluator/evaluator.js";
import { readRow } from "../evaluator/stored-network.js";
import type { Polytope } from "../polytope.js";
import { FixedPoint, magnitude, rangeInBits } from "./fixed-point.js";

function columnsOf(matrix: Tensor): Float64Array[] {
  const columns = transposed(matrix);
  return Array.from({ length: columns.shape[0] }, (_, i) => readRow(columns, i, new Float64Array(columns.shape[1])));
}

/**
 * A piecewise-linear network and its domain's rows in fixed point. Its levels are numbered as the breakpoints of
 * `InputTableau`: the units' pre-activations with the output last, then the inputs, then the rows.
 */
export class ExactNetwork {
  readonly numbers: FixedPoint;
  readonly output: number;
  readonly firstInput: number;
  /** By level. */
  readonly biases: bigint[];
  /** By input, what it adds to each level directly. */
  readonly direct: bigint[][] = [];
  /** By hidden unit: its slope below the kink, its weights on the next layer, and that layer's first unit. */
  readonly leaks: bigint[] = [];
  private readonly onward: bigint[][] = [];
  private readonly next: number[] = [];

  private readonly weights: { direct: Float64Array[][]; onward: Float64Array[][]; linear: Float64Array };

  /** The weights are missing until `load` has run to its end. */
  constructor(
    private readonly network: Evaluator,
    private readonly domain: Polytope,
  ) {
    const { layers, linear } = network.describe();
    const direct = layers.map(({ Wy }) => columnsOf(Wy));
    const onward = layers.slice(1).map(({ Wz }) => columnsOf(Wz as Tensor));
    const normals = domain.rows.map(({ normal }) => normal);
    const widest = (lists: Iterable<number>[]): number =>
      lists.reduce((range, list) => Math.max(range, rangeInBits(list)), 0);
    const entering = widest([...direct.flat(), ...layers.map(({ b }) => b), linear, ...normals]);
    const leaks = network.curves.map(({ leastSlope }) => leastSlope);
    const passing = onward.reduce((range, columns, layer) => range + widest(columns) + rangeInBits([leaks[layer]]), 0);
    this.numbers = new FixedPoint(entering + passing);
    this.output = network.output;
    this.firstInput = network.output + 1;
    this.weights = { direct, onward, linear };
    this.biases = this.convert([...layers.map(({ b }) => b), new Float64Array(network.inputs + normals.length)]);
    this.biases[this.output] += this.numbers.from(network.constant);
  }

  private convert(lists: Iterable<number>[]): bigint[] {
    return lists.flatMap((list) => Array.from(list, (number) => this.numbers.from(number)));
  }

  /** Converts the weights, and yields after each row of them. */
  *load(): Generator<void> {
    const { network, numbers } = this;
    const { direct, onward, linear } = this.weights;
    for (let i = 0; i < network.inputs; i++) {
      const own = linear.map((_, k) => Number(k === i));
      const row = this.convert([
        ...direct.map((columns) => columns[i]),
        own,
        this.domain.rows.map(({ normal }) => normal[i]),
      ]);
      row[this.output] += numbers.from(linear[i]);
      this.direct.push(row);
      yield;
    }
    for (const [layer, columns] of onward.entries()) {
      for (const column of columns) {
        this.onward.push(this.convert([column]));
        this.leaks.push(numbers.from(network.curves[layer].leastSlope));
        this.next.push(network.starts[layer + 1]);
        yield;
      }
    }
  }

  /** Adds to `levels`, in place, what each unit passes on: under the given slopes, or else under its activation. */
  propagate(levels: bigint[], slopes?: readonly bigint[]): bigint[] {
    const { numbers } = this;
    for (let j = 0; j < this.output; j++) {
      const slope = slopes?.[j] ?? (levels[j] > 0n ? numbers.one : this.leaks[j]);
      numbers.addScaled(levels, numbers.times(slope, levels[j]), this.onward[j], this.next[j]);
    }
    return levels;
  }

  /** The levels at `y`. Without biases they are the rates far out along `y`. */
  levelsAt(y: Float64Array, biases: readonly bigint[] | undefined): bigint[] {
    const levels = this.biases.map((_, h) => biases?.[h] ?? 0n);
    for (const [i, row] of this.direct.entries()) this.numbers.addScaled(levels, this.numbers.from(y[i]), row);
    return this.propagate(levels);
  }

  /** The sum of the sizes of each level's terms at `y` under the given slopes: the scale of its rounding in float64. */
  termsAt(y: Float64Array, biases: readonly bigint[] | undefined, slopes: readonly bigint[]): bigint[] {
    const terms = this.biases.map((_, h) => magnitude(biases?.[h] ?? 0n));
    for (const [i, row] of this.direct.entries()) {
      this.numbers.addScaled(terms, this.numbers.from(Math.abs(y[i])), row.map(magnitude));
    }
    return this.propagate(terms, slopes);
  }

  /** The rate of every level by the output z of one unit. */
  ratesOfUnit(unit: number, slopes: readonly bigint[]): bigint[] {
    const rates = this.biases.map(() => 0n);
    this.numbers.addScaled(rates, this.numbers.one, this.onward[unit], this.next[unit]);
    return this.propagate(rates, slopes);
  }

  /** The output's derivative by each unit's z and by its pre-activation, from which `costs` are taken unit by unit. */
  backward(slopes: readonly bigint[], costs: Map<number, bigint>): { adjoints: bigint[]; multipliers: bigint[] } {
    const { numbers, output } = this;
    const adjoints = slopes.map(() => 0n);
    const multipliers = [...adjoints, numbers.one];
    for (let j = output - 1; j >= 0; j--) {
      if (slopes[j] === 0n && !costs.has(j)) continue;
      adjoints[j] = numbers.dot(this.onward[j], multipliers, this.next[j]);
      multipliers[j] = numbers.times(slopes[j], adjoints[j]) - (costs.get(j) ?? 0n);
    }
    return { adjoints, multipliers };
  }
}
