/** A short account of any value, for an error message. */
export function describeValue(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  if ("shape" in value && Array.isArray(value.shape)) return `a tensor of shape [${value.shape.join(", ")}]`;
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return kind === "Object" ? "an object" : `a value of type ${kind}`;
}

/** The error for a value of the wrong kind, as in `X[3] is "a"; expected a row of numbers`. */
export function wrongType(place: string, value: unknown, expected: string): TypeError {
  return new TypeError(`${place} is ${describeValue(value)}; expected ${expected}`);
}

/** The error for a value of the right kind that is not allowed, as in `beta is -1; expected at least 0`. */
export function outOfRange(place: string, value: unknown, expected: string): RangeError {
  return new RangeError(`${place} is ${describeValue(value)}; expected ${expected}`);
}

/** A RangeError if `value` is a number, and otherwise a TypeError. */
export function badNumber(place: string, value: unknown, expected = "a finite number"): Error {
  return (typeof value === "number" ? outOfRange : wrongType)(place, value, expected);
}

/** Throws unless `count` is as expected, as in `y has 3 values; expected 4`. Any count will do if none is expected. */
export function checkCount(place: string, count: number, expected: number | undefined, unit: string): void {
  if (expected !== undefined && count !== expected) {
    throw new RangeError(`${place} has ${count} ${count === 1 ? unit : `${unit}s`}; expected ${expected}`);
  }
}

/** Throws unless a matrix has at least one row and one column. */
export function checkNotEmpty(name: string, rows: number, columns: number): void {
  if (rows === 0) throw new RangeError(`${name} has 0 rows; expected at least 1`);
  if (columns === 0) throw new RangeError(`${name} has 0 columns; expected at least 1`);
}
