/** Seeded families of integer programs, for tests and benchmarks. */
import { Random } from "../src/common/random.js";
import { sparseProgram } from "./lp-families.js";
import type { FullProgram } from "./lp-proof.js";

export type IntegerProgram = FullProgram & { integers: number[] };
type Term = [column: number, value: number];

/** Writes a minimisation from random whole numbers. */
class Draft {
  readonly random: Random;
  private readonly entries: [number, number, number][] = [];
  private readonly integers: number[] = [];
  private readonly parts: Record<"c" | "colLower" | "colUpper" | "rowLower" | "rowUpper", number[]> = {
    c: [],
    colLower: [],
    colUpper: [],
    rowLower: [],
    rowUpper: [],
  };

  constructor(seed: number) {
    this.random = new Random(seed);
  }

  between(low: number, high: number): number {
    return low + this.random.integer(high - low + 1);
  }

  column(cost: number, upper = Infinity, isInteger = false, lower = 0): number {
    if (isInteger) this.integers.push(this.parts.c.length);
    this.parts.colLower.push(lower);
    this.parts.colUpper.push(upper);
    return this.parts.c.push(cost) - 1;
  }

  binary(cost: number): number {
    return this.column(cost, 1, true);
  }

  row(lower: number, terms: Term[], upper: number): void {
    for (const [j, value] of terms) if (value !== 0) this.entries.push([this.parts.rowLower.length, j, value]);
    this.parts.rowLower.push(lower);
    this.parts.rowUpper.push(upper);
  }

  done(): IntegerProgram {
    return { ...sparseProgram(this.entries, this.parts), integers: this.integers };
  }
}

function times<Item>(length: number, item: (k: number) => Item): Item[] {
  return Array.from({ length }, (_, k) => item(k));
}

const ones = (columns: number[]) => columns.map((j): Term => [j, 1]);

/** Every kind of row and bound, around a point that most rows admit. Some are infeasible and some unbounded. */
export function awkwardMip(rows: number, integers: number, continuous: number, seed: number): IntegerProgram {
  const draft = new Draft(seed);
  const pick = <Item>(...items: Item[]) => items[draft.random.integer(items.length)];
  const point = times(integers + continuous, (j) => {
    const lower = pick(0, 0, 0, -1, 2);
    const range = j < integers ? pick(1, 1, 1, 2, 3) : pick(1, 2.5, 10);
    const cost = draft.between(-9, 9) * pick(1, 1, seed % 2 ? 0.37 : 2);
    if (j < integers) draft.column(cost, lower + range, true, lower);
    else draft.column(cost, pick(lower + range, lower + range, Infinity), false, pick(lower, lower, lower, -Infinity));
    return lower + (j < integers ? draft.between(0, range) : (range * draft.between(0, 4)) / 4);
  });
  for (let i = 0; i < rows; i++) {
    const share = pick(2, 3, 5, 8) / point.length;
    const [size, unit] = pick([1, 1], [3, 1], [20, 1], [50, 0.1]);
    const terms = point.map(
      (_, j): Term => [j, draft.random.uniform() < share ? unit * draft.between(-size, size) : 0],
    );
    const at = terms.reduce((sum, [j, value]) => sum + value * point[j], draft.random.integer(8 * rows) ? 0 : 1.5);
    const slack = () => (unit * draft.between(0, 2 * size)) / 2;
    const [below, above] = pick([0, 0], [slack(), slack()], ...times(2, () => [Infinity, slack()]), [
      slack(),
      Infinity,
    ]);
    draft.row(at - below, terms, at + above);
  }
  return { ...draft.done(), sense: pick("min", "max"), offset: pick(0, 7.5) };
}

/** Which plants to open. An open plant's output is limited by `big` as well as by its capacity, if it has one. */
export function facilityLocation(plants: number, customers: number, seed: number, big?: number): IntegerProgram {
  const draft = new Draft(seed);
  const demands = times(customers, () => draft.between(5, 35));
  const flows = times(plants, () => times(customers, () => draft.column(draft.between(10, 99) / 10)));
  for (const [c, demand] of demands.entries()) draft.row(demand, ones(flows.map((flow) => flow[c])), Infinity);
  for (const flow of flows) {
    const capacity = Math.ceil((draft.between(40, 120) * customers) / plants);
    draft.row(-Infinity, [...ones(flow), [draft.binary(draft.between(100, 400)), -(big ?? capacity)]], 0);
    if (big !== undefined && seed % 2) draft.row(-Infinity, ones(flow), capacity);
  }
  return draft.done();
}

/** When to set up for each product, on one machine, with stock carried between periods. */
export function lotSizing(products: number, periods: number, seed: number, big = 100 * periods): IntegerProgram {
  const draft = new Draft(seed);
  const made = times(products, () => {
    const setup = draft.between(100, 500);
    let stock: Term[] = [];
    return times(periods, () => {
      const [amount, left, demand] = [draft.column(0), draft.column(draft.between(1, 3)), draft.between(0, 100)];
      draft.row(demand, [...stock, [amount, 1], [left, -1]], demand);
      draft.row(
        -Infinity,
        [
          [amount, 1],
          [draft.binary(setup), -big],
        ],
        0,
      );
      stock = [[left, 1]];
      return amount;
    });
  });
  for (let t = 0; t < periods; t++)
    draft.row(-Infinity, ones(made.map((amounts) => amounts[t])), (t ? 80 : 100) * products);
  return draft.done();
}

export function multipleKnapsack(rows: number, items: number, seed: number): IntegerProgram {
  const draft = new Draft(seed);
  const chosen = times(items, () => draft.binary(-draft.between(20, 100)));
  for (let i = 0; i < rows; i++)
    draft.row(
      -Infinity,
      chosen.map((j) => [j, draft.between(1, 100)]),
      15 * items,
    );
  return draft.done();
}

export function setCover(elements: number, sets: number, seed: number): IntegerProgram {
  const draft = new Draft(seed);
  const chosen = times(sets, () => draft.binary(draft.between(1, 100)));
  for (let i = 0; i < elements; i++) {
    draft.row(1, ones(chosen.filter((j) => j === i % sets || draft.random.uniform() < 0.05)), Infinity);
  }
  return draft.done();
}

/** Each job goes to one agent, within the agents' capacities. The cheap choices are the heavy ones. */
export function generalAssignment(agents: number, jobs: number, seed: number): IntegerProgram {
  const draft = new Draft(seed);
  const loads = times(agents, () => times(jobs, () => draft.between(5, 25)));
  const choices = loads.map((row) => row.map((load) => draft.binary(draft.between(30, 60) - load)));
  for (let j = 0; j < jobs; j++) draft.row(1, ones(choices.map((row) => row[j])), 1);
  for (const [a, row] of choices.entries())
    draft.row(
      -Infinity,
      row.map((j, k) => [j, loads[a][k]]),
      (13 * jobs) / agents,
    );
  return draft.done();
}

/** The heaviest set of vertices with no edge between them, with one row an edge. */
export function independentSet(vertices: number, density: number, seed: number): IntegerProgram {
  const draft = new Draft(seed);
  for (let a = 0; a < vertices; a++) {
    draft.binary(-draft.between(1, 20));
    for (let b = 0; b < a; b++) if (draft.random.uniform() < density) draft.row(-Infinity, ones([a, b]), 1);
  }
  return draft.done();
}

/** The order of jobs on one machine, for the least weighted starts. `big` switches off the order that is not chosen. */
export function sequencing(jobs: number, seed: number, big = 30 * jobs): IntegerProgram {
  const draft = new Draft(seed);
  const lengths = times(jobs, () => draft.between(4, 80) / 4);
  const starts = times(jobs, () => draft.column(draft.between(1, 9), Infinity, false, draft.between(0, 10)));
  for (const a of starts) {
    for (let b = 0; b < a; b++) {
      const isFirst = draft.binary(0);
      draft.row(
        -Infinity,
        [
          [a, 1],
          [b, -1],
          [isFirst, big],
        ],
        big - lengths[a],
      );
      draft.row(
        -Infinity,
        [
          [b, 1],
          [a, -1],
          [isFirst, -big],
        ],
        -lengths[b],
      );
    }
  }
  return draft.done();
}
