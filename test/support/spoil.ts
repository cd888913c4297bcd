/** Other forms of a list of good arguments: every way to spoil one place, and the same numbers in awkward layouts. */
import { inspect } from "node:util";
import ndarray from "ndarray";

/** No argument, entry or option may be one of these. */
const NEVER_RIGHT = [Number.NaN, Symbol("x"), 1n];
const STRANGE = [
  ...[undefined, null, true, "", "1", () => 0, {}, new Map(), new Date(0), new DataView(new ArrayBuffer(8))],
  ...[[], [[]], [1], [[1]], [[[1]]], [[1, 2], [3]], new Array(2), new Float64Array(0), new BigInt64Array(2)],
  ...[{ data: [], shape: [0, 3] }, { data: new Float32Array(2), shape: [2, 3] }, { length: 2 }],
  ...[0, -1, 0.5, Infinity, -Infinity],
];
/** Entries that are finite, but whose squares are not, or vanish. */
const EXTREME = [1e200, -1e308, 1e-320];

/** These hold data and not options, so they may have more keys. */
const DATA_RECORD = /\.(A|basis|warmStart)$/;

const isRecord = (value) => value?.constructor === Object;

function* spoilValue(value, place) {
  const put = (spoilt, isWrong) => ({
    spoilt,
    isWrong,
    change: `${place} = ${inspect(spoilt, { breakLength: 200, depth: 1, maxArrayLength: 3 })}`,
  });
  for (const bad of NEVER_RIGHT) yield put(bad, true);
  for (const bad of STRANGE) yield put(bad, false);
  if (typeof value === "number" && place.endsWith("]")) for (const bad of EXTREME) yield put(bad, false);
  if (Array.isArray(value) && value.length > 0) {
    for (const resized of [value.slice(1), value.slice(0, 1), [...value, value[0]]]) yield put(resized, false);
    yield* spoilPart(value, value.length - 1, `${place}[${value.length - 1}]`);
  } else if (isRecord(value)) {
    yield put({ ...value, mispelt: 1 }, !DATA_RECORD.test(place));
    for (const key of Object.keys(value)) yield* spoilPart(value, key, `${place}.${key}`);
  }
}

function* spoilPart(whole, key, place) {
  for (const { spoilt, ...rest } of spoilValue(whole[key], place)) {
    yield { ...rest, spoilt: Object.assign(Array.isArray(whole) ? [] : {}, whole, { [key]: spoilt }) };
  }
}

/** `{ spoilt, change, isWrong }`: the arguments, what was done to them, and whether they must be refused. */
export function* spoil(args) {
  for (const i of args.keys()) yield* spoilPart(args, i, `argument ${i}`);
}

/** The same arguments, with each matrix as an ndarray that is transposed, reversed, and has NaN in its gaps. */
export function strided(value, key) {
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, strided(part, name)]));
  if (!Array.isArray(value) || key === "groups") return value;
  const isRow = (row) => Array.isArray(row) && row.length === value[0].length && row.every(Number.isFinite);
  if (key === undefined || value.length === 0 || !value.every(isRow)) return value.map(strided);
  const [rows, columns] = [value.length, value[0].length];
  const storage = ndarray(new Float64Array(2 * rows * columns).fill(Number.NaN), [2 * columns, rows]);
  const matrix = storage.step(-2, -1).transpose(1, 0);
  for (const [i, row] of value.entries()) for (const [j, entry] of row.entries()) matrix.set(i, j, entry);
  return matrix;
}
