/** The one rule by which every solver reads lower and upper bounds. */
import { badNumber, checkCount } from "../common/errors.js";
import { vectorEntries } from "./arguments.js";

/** A bound of this size or more is infinite, as in MPS files and other solvers, whose users write 1e30 for none. */
export const INFINITE_BOUND = 1e20;

/**
 * One bound. `unbounded` is −Infinity for a lower bound and Infinity for an upper one. `null` and an infinite bound on
 * that side become `unbounded`. An infinite bound on the other side, which no number meets, is refused.
 */
export function readBound(bound: unknown, name: string, unbounded: number, index?: number): number {
  if (bound === null) return unbounded;
  if (typeof bound === "number") {
    if (Math.abs(bound) < INFINITE_BOUND) return bound;
    if (bound * unbounded > 0) return unbounded;
  }
  const range = unbounded < 0 ? "below 1e20" : "above -1e20";
  throw badNumber(index === undefined ? name : `${name}[${index}]`, bound, `a number ${range}, or null for no bound`);
}

/** A vector of bounds, each as `readBound` reads it. */
export function readBounds(value: unknown, name: string, length: number | undefined, unbounded: number): Float64Array {
  const entries = vectorEntries(value, name);
  const bounds = new Float64Array(length ?? entries.length);
  copyBounds(entries, name, bounds.length, unbounded, bounds, 0);
  return bounds;
}

/** `readBounds`, into `out` from index `start` on. */
export function copyBounds(
  value: unknown,
  name: string,
  length: number,
  unbounded: number,
  out: Float64Array,
  start: number,
): void {
  const entries = vectorEntries(value, name);
  checkCount(name, entries.length, length, "value");
  for (let i = 0; i < length; i++) out[start + i] = readBound(entries[i], name, unbounded, i);
}
