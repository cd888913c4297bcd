/** Finds an MPS file's format and sections. */
import { wrongType } from "../../../common/errors.js";
import type { LinearProgram } from "../problem/types.js";
import { Lines } from "./lines.js";
import { Sections } from "./sections.js";
import { CONTINUOUS_ONLY, OTHER_KIND_OF_PROGRAM } from "./syntax.js";

/** A linear program as `parseMps` gives it: every part is present, and a missing bound is ±Infinity. */
export interface MpsProgram extends LinearProgram {
  /** The text of the NAME line. */
  name: string;
  /** `"max"` only if the file says so. */
  sense: "min" | "max";
  /** The objective row. */
  c: Float64Array;
  /** The objective's constant. */
  offset: number;
  /** The L, G and E rows by column, without zeros. */
  A: { format: "csc"; shape: [number, number]; starts: Int32Array; indices: Int32Array; values: Float64Array };
  /** The least value of each row. */
  rowLower: Float64Array;
  /** The greatest value of each row. */
  rowUpper: Float64Array;
  /** The least value of each column. */
  colLower: Float64Array;
  /** The greatest value of each column. */
  colUpper: Float64Array;
  /** The names of the rows of `A`. */
  rowNames: string[];
  /** The names of the columns. */
  colNames: string[];
}

const HEADING = /^(NAME|OBJSENSE?|OBJNAME|ROWS|COLUMNS|RHS|RANGES|BOUNDS|ENDATA)$/;
/** The headings whose value may share their line. */
const HEADING_WITH_VALUE = /^(NAME|OBJSENSE?|OBJNAME)$/;
/** PuLP records the sense in a comment on the first line, and nowhere else. */
const PULP_MAXIMIZE = /^\uFEFF?\*SENSE:Maximize/;

function checkKind(lines: Lines): void {
  const word = lines.word(0);
  if (OTHER_KIND_OF_PROGRAM.test(word)) lines.fail(`found a ${word} section; ${CONTINUOUS_ONLY}`);
}

/** The section that the line opens, if any. People indent headings and outdent data, so the words decide. */
function headingOf(lines: Lines, isPastRows: boolean): string | undefined {
  if (isPastRows && lines.count > 1 && lines.isIndented) return undefined;
  if (lines.count <= 2 || !lines.isIndented) checkKind(lines);
  const word = lines.word(0).toUpperCase();
  if (lines.count === 1) return HEADING.test(word) ? word : undefined;
  return HEADING_WITH_VALUE.test(word) && (!isPastRows || lines.count === 2) ? word : undefined;
}

function readData(section: string, lines: Lines, sections: Sections, field: number): void {
  if (section === "COLUMNS") sections.readColumn();
  else if (section === "ROWS") sections.readRow();
  else if (section === "RHS") sections.readRowValues("rhs");
  else if (section === "RANGES") sections.readRowValues("range");
  else if (section === "BOUNDS") sections.readBound();
  else if (section === "OBJNAME") sections.readObjectiveName(field);
  else if (section.startsWith("OBJSENS")) sections.readSense(field);
  else lines.refuseLine("a section's heading, such as NAME or ROWS");
}

function readProgram(text: string, lines: Lines, isFixed: boolean): MpsProgram {
  const sections = new Sections(lines, isFixed);
  if (PULP_MAXIMIZE.test(text)) sections.sense = "max";
  let section = "";
  let isPastRows = false;
  while (section !== "ENDATA") {
    if (!lines.next()) lines.fail("the text ends here; expected ENDATA");
    const heading = headingOf(lines, isPastRows);
    if (heading === undefined) {
      if (isFixed && isPastRows) lines.alignToColumns();
      readData(section, lines, sections, 0);
      continue;
    }
    section = heading;
    isPastRows ||= heading === "ROWS";
    if (heading === "NAME") sections.name = lines.rest();
    else if (lines.count > 1) readData(section, lines, sections, 1);
  }
  if (!isPastRows) lines.fail("found ENDATA; expected a ROWS section first");
  // Some writers put a quadratic objective after the end of the linear part.
  while (lines.next()) checkKind(lines);
  return sections.finish();
}

/**
 * Reads a linear program from the text of an MPS file, in fixed or free format. A file that is malformed or ambiguous,
 * or has integer or quadratic parts, gets a RangeError that names the line.
 */
export function parseMps(text: string): MpsProgram {
  if (typeof text !== "string") throw wrongType("text", text, "the text of an MPS file, as a string");
  // A file does not state its format. It is fixed if every line keeps to the columns, and otherwise free.
  const fixed = new Lines(text);
  const free = new Lines(text);
  try {
    return readProgram(text, fixed, true);
  } catch (fixedError) {
    try {
      return readProgram(text, free, false);
    } catch (freeError) {
      throw fixed.number > free.number ? fixedError : freeError;
    }
  }
}
