/** Every way to spoil one place of a list of good arguments. */
import { inspect } from "node:util";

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
