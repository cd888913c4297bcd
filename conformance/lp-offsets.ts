/** Seeded linear programs whose numbers have a large common part, such as Unix time, that cannot change the answer. */
import { Random } from "../src/common/random.js";
import { sparseProgram } from "./lp-families.js";
import { entriesOf, type FullProgram } from "./lp-proof.js";

type Entry = [row: number, column: number, value: number];

/** The same program in the variables x + `origin`. It is exact if the program's numbers are whole. */
export function shifted(program: FullProgram, origin: number): FullProgram {
  const rowSums = new Float64Array(program.rowLower.length);
  for (const [i, , value] of entriesOf(program)) rowSums[i] += value;
  const moved = (bounds: ArrayLike<number | null>, by: (k: number) => number) =>
    Array.from(bounds, (bound, k) => (bound === null ? null : bound + by(k) * origin));
  return {
    ...program,
    colLower: moved(program.colLower, () => 1),
    colUpper: moved(program.colUpper, () => 1),
    rowLower: moved(program.rowLower, (i) => rowSums[i]),
    rowUpper: moved(program.rowUpper, (i) => rowSums[i]),
  };
}

/** The earliest end of tasks that wait for others, with release times and deadlines. About half are infeasible. */
export function schedule(tasks: number, seed: number): FullProgram {
  const random = new Random(seed);
  const entries: Entry[] = [];
  const rowLower: (number | null)[] = [];
  const rowUpper: (number | null)[] = [];
  const addRow = (lower: number | null, upper: number | null, later: number, earlier?: number) => {
    entries.push([rowLower.length, later, 1]);
    if (earlier !== undefined) entries.push([rowLower.length, earlier, -1]);
    rowLower.push(lower);
    rowUpper.push(upper);
  };
  const earliest: number[] = [];
  for (let j = 0; j < tasks; j++) {
    earliest.push(random.integer(100));
    addRow(earliest[j], null, j);
    for (const before of j === 0 ? [] : [j - 1, random.integer(j)]) {
      const wait = 1 + random.integer(120);
      addRow(wait, null, j, before);
      earliest[j] = Math.max(earliest[j], earliest[before] + wait);
    }
  }
  addRow(null, earliest[tasks - 1] + random.integer(7) - 3, tasks - 1);
  const c = earliest.map((_, j) => +(j === tasks - 1));
  return sparseProgram(entries, { c, rowLower, rowUpper });
}

export const REGRESSION_FORMS = ["equalities", "inequalities", "split", "dual"] as const;

/** A quantile regression of whole numbers on [1, origin + step·i], in one of the forms that people write it in. */
export function quantileRegression(
  form: (typeof REGRESSION_FORMS)[number],
  points: number,
  [origin, step]: [number, number],
  seed: number,
): FullProgram {
  const random = new Random(seed);
  const quantile = [0.5, 0.25, 0.9][seed % 3];
  const y = Array.from({ length: points }, (_, i) => random.integer(20) + (seed % 2) * i);
  const features = (i: number) => [1, origin + step * i];
  if (form === "dual") {
    const entries = y.flatMap((_, i) => features(i).map((value, k): Entry => [k, i, value]));
    const bounds = { colLower: y.map(() => quantile - 1), colUpper: y.map(() => quantile) };
    return sparseProgram(entries, { sense: "max", c: y, rowLower: [0, 0], rowUpper: [0, 0], ...bounds });
  }
  const signs = form === "split" ? [1, -1] : [1];
  const first = 2 * signs.length;
  const line = (row: number, i: number) =>
    signs.flatMap((sign, s) => features(i).map((value, k): Entry => [row, 2 * s + k, sign * value]));
  const c = [...new Array(first).fill(0), ...y.flatMap(() => [quantile, 1 - quantile])];
  const colLower = c.map((_, j) => (j < first && form !== "split" ? null : 0));
  const apart = +(form === "inequalities");
  const entries = y.flatMap((_, i): Entry[] => [
    ...line(i, i),
    ...(apart ? line(points + i, i) : []),
    [i, first + 2 * i, 1],
    [apart * points + i, first + 2 * i + 1, -1],
  ]);
  const none = y.map(() => null);
  const rows = apart ? { rowLower: [...y, ...none], rowUpper: [...none, ...y] } : { rowLower: y, rowUpper: y };
  return sparseProgram(entries, { c, colLower, ...rows });
}
