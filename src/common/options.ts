/** Reads objects of options against valibot schemas, and reports a fault as the library's other errors do. */
import * as v from "valibot";
import { outOfRange, wrongType } from "./errors.js";

type Issue = v.BaseIssue<unknown>;

/** Of a union's failed branches, the one that got furthest says most about what the caller meant. */
function explain(issue: Issue, path: string): Error {
  const keys = issue.path?.map((item) => item.key) ?? [];
  const place = path + keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  const branch = issue.issues?.find((inner) => inner.path !== undefined || inner.kind === "validation");
  if (branch !== undefined) return explain(branch, place);

  if (issue.path?.at(-1)?.origin === "key") {
    return new TypeError(issue.expected === "never" ? `${place} is not a known option` : `${place} is missing`);
  }
  // valibot's own messages begin with "Invalid"; a schema's own message says what is expected.
  const expected = issue.message.startsWith("Invalid") ? (issue.expected ?? issue.type) : issue.message;
  const isRightKind =
    issue.kind === "validation" ||
    Number.isNaN(issue.input) ||
    (issue.type === "picklist" && typeof issue.input === "string");
  return (isRightKind ? outOfRange : wrongType)(place, issue.input, expected);
}

/** `value` as `schema` reads it, with its defaults. Use `v.strictObject`, so that a misspelt option is refused. */
export function readOptions<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown = {},
  name = "options",
): v.InferOutput<Schema> {
  // valibot takes an array for an object, so data given in the place of options would pass for empty options.
  if (schema.type === "strict_object" && (Array.isArray(value) || ArrayBuffer.isView(value))) {
    throw wrongType(name, value, "an object");
  }
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  // A misspelt name explains a missing one, so it goes first.
  throw explain(result.issues.find((issue) => issue.expected === "never") ?? result.issues[0], name);
}

/** A number that passes `test`; `expected` completes "expected …". */
export function numberWhere(test: (value: number) => boolean, expected: string): v.GenericSchema<number> {
  return v.pipe(v.number(expected), v.check(test, expected));
}

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): v.GenericSchema<number> {
  const range = max === Number.MAX_SAFE_INTEGER ? `, at least ${min}` : ` from ${min} to ${max}`;
  return numberWhere((value) => Number.isInteger(value) && value >= min && value <= max, `a whole number${range}`);
}

export function positiveNumber(): v.GenericSchema<number> {
  return numberWhere((value) => Number.isFinite(value) && value > 0, "a finite number above 0");
}

export function nonNegativeNumber(): v.GenericSchema<number> {
  return numberWhere((value) => Number.isFinite(value) && value >= 0, "a finite number, at least 0");
}

/** An optional `seed`, which defaults to `fallback`. */
export function seedOption(fallback = 0): v.OptionalSchema<v.GenericSchema<number>, number> {
  return v.optional(numberWhere(Number.isSafeInteger, "a whole number"), fallback);
}

/** A function of one argument. */
export function callback<Argument>(): v.GenericSchema<(argument: Argument) => void> {
  return v.custom((value) => typeof value === "function", "a function");
}

/** An optional `signal`. */
export function signalOption(): v.OptionalSchema<v.GenericSchema<AbortSignal>, undefined> {
  const isSignal = (value: unknown): boolean => typeof (value as AbortSignal)?.throwIfAborted === "function";
  return v.optional(v.custom<AbortSignal>(isSignal, "an AbortSignal"));
}
