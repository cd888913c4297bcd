/** Which names an MPS file can hold, so that this reader and others get them back. */
import { checkCount, outOfRange, wrongType } from "../../../common/errors.js";
import { FIXED_NAME_WIDTH, MARKER, MAX_FIELD_LENGTH } from "./syntax.js";

/** Words joined by plain spaces. */
const WORDS = /^(?! )(?:[^\s\p{Cc}\p{Cs}]| )*(?<! )$/u;
const OPENS_COMMENT = /^\*|(^| )\$( |$)/;
/** A column's name starts its lines, and readers take these words for headings even there. */
const HEADING = /^(NAME|OBJSENSE|QCMATRIX|QSECTION|CSECTION)( |$)/i;

function faultOfTitle(title: unknown): string | undefined {
  if (typeof title !== "string") return "a string";
  if (title.length > MAX_FIELD_LENGTH) return `at most ${MAX_FIELD_LENGTH} characters`;
  return WORDS.test(title) ? undefined : "printable words, with no blank but spaces between them";
}

function refusal(place: string, name: unknown, expected: string): Error {
  return (typeof name === "string" ? outOfRange : wrongType)(place, name, expected);
}

export function readTitle(title: unknown = ""): string {
  const fault = faultOfTitle(title);
  if (fault !== undefined) throw refusal("name", title, fault);
  return title as string;
}

/** The given names, checked, or else R1, R2, … or C1, C2, …. */
export function readNames(names: unknown, kind: "rowNames" | "colNames", count: number): string[] {
  const isColumn = kind === "colNames";
  if (names === undefined) return Array.from({ length: count }, (_, i) => `${isColumn ? "C" : "R"}${i + 1}`);
  if (!Array.isArray(names)) throw wrongType(kind, names, "an array of strings");
  checkCount(kind, names.length, count, "name");
  const seen = new Set<string>();
  for (let i = 0; i < count; i++) {
    const name = names[i];
    let fault = faultOfTitle(name);
    if (!fault && (name === "" || name === MARKER || OPENS_COMMENT.test(name) || (isColumn && HEADING.test(name)))) {
      fault = "a name that MPS does not read as something else";
    }
    if (seen.add(name).size === i) fault = "a name that no earlier one has";
    if (fault !== undefined) throw refusal(`${kind}[${i}]`, name, fault);
  }
  return names;
}

/** Fixed format's columns count bytes. */
export function fitsFixedFormat(name: string): boolean {
  return name.length <= FIXED_NAME_WIDTH && /^[ -~]*$/.test(name);
}

/** `stem`, with a number if it is taken. It is then taken too. */
export function claimName(stem: string, taken: Set<string>): string {
  let name = stem;
  for (let number = taken.size; taken.has(name); number++) name = `${stem}${number}`;
  taken.add(name);
  return name;
}

/** The names with underscores for their spaces, still all different. */
export function withoutSpaces(names: string[]): string[] {
  const taken = new Set(names);
  return names.map((name) => (name.includes(" ") ? claimName(name.replaceAll(" ", "_"), taken) : name));
}
