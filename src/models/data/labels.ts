/** Class labels: numbers or strings, which a model knows by their places in a sorted list. */
import * as v from "valibot";
import { badNumber, checkCount, outOfRange } from "../../common/errors.js";
import { type Vector, vectorEntries } from "../../tensor/arguments.js";

/** The name of a class. */
export type Label = number | string;
/** One label a row: all numbers, or all strings. */
export type Labels = Vector | readonly Label[];

/** More distinct labels than this are far more likely to be a regression's targets. */
const MAX_CLASSES = 2000;

export function readLabels(value: unknown, name: string, rows: number): Label[] {
  const entries = vectorEntries(value, name);
  checkCount(name, entries.length, rows, "value");
  const labels: Label[] = Array.from(entries);
  const areStrings = typeof labels[0] === "string";
  const bad = labels.findIndex((label) => (areStrings ? typeof label !== "string" : !Number.isFinite(label)));
  if (bad < 0) return labels;
  const expected =
    bad === 0 ? "a finite number or a string" : `a ${areStrings ? "string" : "finite number"}, as ${name}[0] is`;
  throw badNumber(`${name}[${bad}]`, labels[bad], expected);
}

/** The distinct labels, in ascending order. */
export function classesOf(labels: Label[]): Label[] {
  const classes = [...new Set(labels)];
  if (classes.length > MAX_CLASSES) {
    throw new RangeError(`labels has ${classes.length} distinct values; expected at most ${MAX_CLASSES} classes`);
  }
  return classes.sort((a, b) => (a < b ? -1 : 1));
}

/** Each label's place among `classes`. `origins` holds their rows in the caller's data, if some were left out. */
export function classIndices(labels: Label[], classes: Label[], origins?: Int32Array): Int32Array {
  const places = new Map(classes.map((label, place) => [label, place]));
  return new Int32Array(labels.length).map((_, i) => {
    const label = labels[i];
    const place = places.get(label);
    if (place !== undefined) return place;
    throw outOfRange(`labels[${origins?.[i] ?? i}]`, label, "one of the fitted classes, under warmStart");
  });
}

/** For each row of `scores`, the class with the greatest entry; the first, if several tie. */
export function bestClasses(scores: Float64Array, classes: Label[]): Label[] {
  const count = classes.length;
  return Array.from({ length: scores.length / count }, (_, row) => {
    let best = 0;
    for (let k = 1; k < count; k++) if (scores[row * count + k] > scores[row * count + best]) best = k;
    return classes[best];
  });
}

export function storedClasses(): v.GenericSchema<Label[]> {
  return v.pipe(v.array(v.union([v.number(), v.string()])), v.minLength(1, "at least one class"));
}
