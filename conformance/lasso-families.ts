/** Seeded lasso problems, for tests and benchmarks. */
import type { LossName } from "convexnet";
import { Random } from "../src/common/random.js";

export interface SparseRows {
  format: "csr";
  shape: [number, number];
  starts: Int32Array;
  indices: Int32Array;
  values: Float64Array;
}

export interface LassoCase<Matrix> {
  X: Matrix;
  y: number[];
  loss: LossName;
}

function observe(signal: number, loss: LossName, random: Random): number {
  return loss === "squared" ? signal + 2 * random.normal() : +(random.uniform() < 1 / (1 + Math.exp(-signal)));
}

/** Normal columns, each with the given correlation with the one before it. One in ten matters, up to twenty. */
export function gaussianLasso(
  rows: number,
  columns: number,
  correlation: number,
  loss: LossName,
  seed: number,
): LassoCase<number[][]> {
  const random = new Random(seed);
  const X = Array.from({ length: rows }, () => {
    let value = random.normal();
    return Array.from({ length: columns }, () => {
      value = correlation * value + Math.sqrt(1 - correlation ** 2) * random.normal();
      return value;
    });
  });
  const weights = Array.from({ length: columns }, (_, j) => (j % 10 === 0 && j < 200 ? random.normal() : 0));
  const y = X.map((x) =>
    observe(
      x.reduce((sum, value, j) => sum + value * weights[j], 0.5),
      loss,
      random,
    ),
  );
  return { X, y, loss };
}

/** Rows that hold 1 in the listed columns. */
export function indicators(lists: number[][], columns: number): SparseRows {
  const starts = new Int32Array(lists.length + 1);
  for (const [i, list] of lists.entries()) starts[i + 1] = starts[i] + list.length;
  const indices = Int32Array.from(lists.flat());
  return {
    format: "csr",
    shape: [lists.length, columns],
    starts,
    indices,
    values: new Float64Array(indices.length).fill(1),
  };
}

/** The words and word pairs of short messages under Zipf's law. One in seven is spam, which has words of its own. */
export function textLasso(messages: number, loss: LossName, seed: number): LassoCase<SparseRows> {
  const random = new Random(seed);
  const zipf = (words: number) => Math.floor(words ** random.uniform());
  const columns = new Map<string, number>();
  const columnOf = (term: string) => columns.get(term) ?? columns.set(term, columns.size).size - 1;
  const y = Array.from({ length: messages }, () => +(random.integer(7) === 0));
  const lists = y.map((isSpam) => {
    const word = () => (random.uniform() < (isSpam ? 0.3 : 0.01) ? `spam${zipf(messages / 10)}` : `${zipf(messages)}`);
    const words = Array.from({ length: 3 + random.integer(22) }, word);
    return [...new Set([...words, ...words.slice(1).map((second, k) => `${words[k]} ${second}`)].map(columnOf))];
  });
  return { X: indicators(lists, columns.size), y, loss };
}

/** Indicators divided by their deviations, which gives rare words a far greater say. */
export function standardized(X: SparseRows): SparseRows {
  const [rows, columns] = X.shape;
  const counts = new Float64Array(columns);
  for (const column of X.indices) counts[column]++;
  const values = Float64Array.from(X.indices, (j) => rows / Math.sqrt(counts[j] * (rows - counts[j]) || 1));
  return { ...X, values };
}

export function toDense({ shape, starts, indices, values }: SparseRows): number[][] {
  return Array.from({ length: shape[0] }, (_, i) => {
    const row = new Array(shape[1]).fill(0);
    for (let k = starts[i]; k < starts[i + 1]; k++) row[indices[k]] = values[k];
    return row;
  });
}

export function toSparse(X: number[][]): SparseRows {
  const lists = X.map((row) => [...row.keys()].filter((j) => row[j] !== 0));
  return { ...indicators(lists, X[0].length), values: Float64Array.from(X.flat().filter((value) => value !== 0)) };
}

/**
 * A small problem with what trips solvers up: repeated, empty and constant columns, uneven scales, unpenalised columns,
 * groups, rows of weight 0, and more columns than rows.
 */
export function awkwardLasso(seed: number) {
  const random = new Random(seed);
  const [rows, columns] = [8 + random.integer(120), 1 + random.integer(40)];
  const { X, y, loss } = gaussianLasso(
    rows,
    columns,
    [0, 0.5, 0.98][seed % 3],
    seed % 2 ? "logistic" : "squared",
    seed,
  );
  for (let j = 0; j < columns; j++) {
    const kind = random.integer(12);
    const unit = 10 ** (random.integer(5) - 2);
    const entry = (x: number[]) => [0, 1, x[j >> 1], unit * x[j], +(x[j] > 1), +(x[j] > 1), 50 + x[j]][kind] ?? x[j];
    for (const x of X) x[j] = entry(x);
  }
  const groups: number[][] = [];
  const isGrouped = seed % 4 > 1;
  for (let j = 0; j < columns; j++) {
    const g = isGrouped ? random.integer(groups.length + 2) : j;
    if (g < groups.length) groups[g].push(j);
    else groups.push([j]);
  }
  const mayBeFree = (group: number[]) => rows > 60 && group.length < 3 && random.integer(8) === 0;
  const groupWeights = groups.map((group) => (mayBeFree(group) ? 0 : 0.5 + random.uniform()));
  const sampleWeights = y.map((_, i) => (seed % 5 > 0 ? 1 : i % 7 === 3 ? 0 : 0.1 + random.uniform()));
  return { X, y, loss, groups, groupWeights, sampleWeights, intercept: seed % 7 > 0 };
}
