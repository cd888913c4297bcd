/** Seeded families of linear programs, for tests and benchmarks. */
import { Random } from "../src/common/random.js";
import { entriesOf, type FullProgram } from "./lp-proof.js";

type Entry = [row: number, column: number, value: number];

const list = <Item>(length: number, item: (k: number) => Item): Item[] => Array.from({ length }, (_, k) => item(k));

/** A minimisation over x ≥ 0, unless `parts` say otherwise. */
export function sparseProgram(
  entries: Entry[],
  parts: Pick<FullProgram, "c" | "rowLower" | "rowUpper"> & Partial<FullProgram>,
): FullProgram {
  const columns = parts.c.length;
  const sorted = entries.toSorted((a, b) => a[1] - b[1]);
  const starts = new Int32Array(columns + 1);
  for (const [, j] of entries) starts[j + 1]++;
  for (let j = 0; j < columns; j++) starts[j + 1] += starts[j];
  const indices = Int32Array.from(sorted, ([i]) => i);
  const values = Float64Array.from(sorted, ([, , value]) => value);
  const A = { format: "csc" as const, shape: [parts.rowLower.length, columns], starts, indices, values };
  return {
    sense: "min",
    offset: 0,
    colLower: list(columns, () => 0),
    colUpper: list(columns, () => null),
    ...parts,
    A,
  };
}

/** Shipping between random points of a square, with supply equal to demand. With unit amounts it is an assignment. */
export function transport(sources: number, sinks: number, seed: number, unitAmounts = false): FullProgram {
  const random = new Random(seed);
  const points = list(sources + sinks, () => [random.uniform(), random.uniform()]);
  const amounts = list(sources + sinks, () => +unitAmounts);
  const entries: Entry[] = [];
  const c = list(sources * sinks, (j) => {
    const [from, to] = [Math.floor(j / sinks), sources + (j % sinks)];
    const planted = unitAmounts ? 0 : random.integer(3);
    amounts[from] += planted;
    amounts[to] += planted;
    entries.push([from, j, 1], [to, j, 1]);
    return Math.round(1000 * Math.hypot(points[from][0] - points[to][0], points[from][1] - points[to][1]));
  });
  return sparseProgram(entries, { c, rowLower: amounts, rowUpper: amounts });
}

/** The cheapest flow through a random graph whose arcs have capacities. */
export function networkFlow(nodes: number, arcs: number, seed: number): FullProgram {
  const random = new Random(seed);
  const balance = list(nodes, () => 0);
  const entries: Entry[] = [];
  const colUpper = list(arcs, (j) => {
    const from = random.integer(nodes);
    const to = (from + 1 + random.integer(nodes - 1)) % nodes;
    const planted = random.integer(4) === 0 ? random.integer(20) : 0;
    balance[from] += planted;
    balance[to] -= planted;
    entries.push([from, j, 1], [to, j, -1]);
    return planted + random.integer(20);
  });
  const c = list(arcs, () => 1 + random.integer(100));
  return sparseProgram(entries, { c, rowLower: balance, rowUpper: balance, colUpper });
}

/** max c·x subject to A·x ≤ b and x ≥ 0, with A dense and positive, as rows. */
export function productMix(rows: number, columns: number, seed: number): FullProgram {
  const random = new Random(seed);
  return {
    sense: "max",
    c: list(columns, () => 10 + random.integer(20)),
    offset: 0,
    A: list(rows, () => list(columns, () => 1 + random.integer(9))),
    rowLower: list(rows, () => null),
    rowUpper: list(rows, () => 100 + random.integer(50)),
    colLower: list(columns, () => 0),
    colUpper: list(columns, () => null),
  };
}

/**
 * A degenerate program of small whole numbers, with every kind of bound, and with empty, short and dependent rows. It is
 * built around an optimum; then `spoil` may move some costs or rows, which can make it unbounded or infeasible.
 */
export function awkwardProgram(rows: number, columns: number, seed: number, spoil?: "costs" | "rows"): FullProgram {
  const random = new Random(seed);
  const small = () => random.integer(9) - 4;
  const longest = 2 + random.integer(8);
  const A: number[][] = [];
  for (let i = 0; i < rows; i++) {
    const [first, second, weight] = [A[random.integer(i)], A[random.integer(i)], random.integer(2)];
    const isDependent = i > 0 && random.integer(12) === 0;
    A.push(list(columns, (j) => (isDependent ? first[j] - weight * second[j] : 0)));
    const length = isDependent || columns === 0 ? 0 : random.integer(longest + 1);
    for (let k = 0; k < length; k++) A[i][random.integer(columns)] = small();
  }
  const equalShare = random.uniform() / 2;
  /** Bounds around `value`, and a dual value that they allow there. */
  const around = (value: number) => {
    if (random.uniform() < equalShare / 2) return { lower: value, upper: value, dual: small() };
    const [below, above] = list(2, () => [0, 0, 1 + random.integer(5), Infinity, Infinity][random.integer(5)]);
    const dual = random.integer(3) * (+(below === 0) - +(above === 0));
    return { lower: value - below, upper: value + above, dual };
  };
  const x = list(columns, small);
  const shift = (kind: string, count: number) => (spoil === kind && random.integer(count) < 2 ? small() : 0);
  const ofColumns = x.map(around);
  const ofRows = A.map((row) => around(row.reduce((sum, entry, j) => sum + entry * x[j], shift("rows", rows))));
  const sign = random.integer(2) === 0 ? 1 : -1;
  const price = (j: number) => A.reduce((sum, row, i) => sum + row[j] * ofRows[i].dual, ofColumns[j].dual);
  return {
    sense: sign === 1 ? "min" : "max",
    c: list(columns, (j) => sign * price(j) + shift("costs", columns)),
    offset: small(),
    A,
    rowLower: ofRows.map(({ lower }) => lower),
    rowUpper: ofRows.map(({ upper }) => upper),
    colLower: ofColumns.map(({ lower }) => lower),
    colUpper: ofColumns.map(({ upper }) => upper),
  };
}

/** The same program with its rows and columns shuffled, and each in a unit from 10^−`orders` to 10^`orders`. */
export function disguised(program: FullProgram, orders: number, seed: number): FullProgram {
  const random = new Random(seed);
  const [rows, columns] = [program.rowLower.length, program.c.length].map((length) => {
    const places = Int32Array.from(list(length, (k) => k));
    random.shuffle(places);
    const units = list(length, () => 10 ** (orders * (2 * random.uniform() - 1)));
    const convert = (values: ArrayLike<number | null>, none: number, power: number) => {
      const converted = new Float64Array(length);
      for (const [k, place] of places.entries()) converted[place] = (values[k] ?? none) * units[k] ** power;
      return converted;
    };
    return { places, units, convert };
  });
  const entries = entriesOf(program).map(
    ([i, j, value]): Entry => [rows.places[i], columns.places[j], (value * columns.units[j]) / rows.units[i]],
  );
  return sparseProgram(entries, {
    sense: program.sense,
    offset: program.offset,
    c: columns.convert(program.c, 0, 1),
    colLower: columns.convert(program.colLower, -Infinity, -1),
    colUpper: columns.convert(program.colUpper, Infinity, -1),
    rowLower: rows.convert(program.rowLower, -Infinity, -1),
    rowUpper: rows.convert(program.rowUpper, Infinity, -1),
  });
}
