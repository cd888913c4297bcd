/** Finds an MPS file's format and sections. */
import * as v from "valibot";
import { wrongType } from "../../../common/errors.js";
import { readOptions } from "../../../common/options.js";
import { LineReader } from "./lines.js";
import { withPulpSense } from "./pulp.js";
import { Sections } from "./sections.js";
import { FREE_MARK, LINEAR_ONLY, NO_NAME, OTHER_KIND_OF_PROGRAM } from "./syntax.js";
import type { MpsOptions, MpsProgram } from "./types.js";

const HEADING = /^(NAME|OBJSENSE?|OBJNAME|ROWS|COLUMNS|RHS|RANGES|BOUNDS|ENDATA)$/;
/** The headings whose value may share their line. */
const HEADING_WITH_VALUE = /^(NAME|OBJSENSE?|OBJNAME)$/;

function checkKind(lines: LineReader): void {
  const word = lines.word(0);
  if (OTHER_KIND_OF_PROGRAM.test(word)) lines.fail(`found a ${word} section; ${LINEAR_ONLY}`);
}

/** The section that the line opens, if any. People indent headings and outdent data, so the words decide. */
function headingOf(lines: LineReader, isPastRows: boolean): string | undefined {
  if (isPastRows && lines.count > 1 && lines.isIndented) return undefined;
  if (lines.count <= 2 || !lines.isIndented) checkKind(lines);
  const word = lines.word(0).toUpperCase();
  if (lines.count === 1) return HEADING.test(word) ? word : undefined;
  return HEADING_WITH_VALUE.test(word) && (!isPastRows || lines.count === 2) ? word : undefined;
}

function readData(section: string, lines: LineReader, sections: Sections, field: number): void {
  if (section === "COLUMNS") sections.readColumn();
  else if (section === "ROWS") sections.readRow();
  else if (section === "RHS") sections.readRowValues("rhs");
  else if (section === "RANGES") sections.readRowValues("range");
  else if (section === "BOUNDS") sections.readBound();
  else if (section === "OBJNAME") sections.readObjectiveName(field);
  else if (section.startsWith("OBJSENS")) sections.readSense(field);
  else lines.refuseLine("a section's heading, such as NAME or ROWS");
}

function readTitle(lines: LineReader): string {
  const title = lines.rest();
  if (!title.endsWith(FREE_MARK)) return title;
  const name = title.slice(0, -FREE_MARK.length).trimEnd();
  return name === NO_NAME ? "" : name;
}

function readSections(lines: LineReader, isFixed: boolean): Sections {
  const sections = new Sections(lines, isFixed);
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
    if (heading === "NAME") sections.name = readTitle(lines);
    else if (lines.count > 1) readData(section, lines, sections, 1);
  }
  if (!isPastRows) lines.fail("found ENDATA; expected a ROWS section first");
  // Some writers put a quadratic objective after the end of the linear part.
  while (lines.next()) checkKind(lines);
  sections.checkComplete();
  return sections;
}

/** A file does not state its format. It is fixed if every line keeps to the columns, and otherwise free. */
function readEitherFormat(text: string): Sections {
  const fixed = new LineReader(text);
  const free = new LineReader(text);
  try {
    return readSections(fixed, true);
  } catch (fixedError) {
    try {
      return readSections(free, false);
    } catch (freeError) {
      throw fixed.number > free.number ? fixedError : freeError;
    }
  }
}

/**
 * Reads a linear or integer program from the text of an MPS file, in fixed or free format. A file that is malformed or
 * ambiguous, or has quadratic parts, gets a RangeError that names the line.
 */
export function parseMps(text: string, options?: MpsOptions): MpsProgram {
  if (typeof text !== "string") throw wrongType("text", text, "the text of an MPS file, as a string");
  // As a callback of `map`, this is given an index in the place of options.
  const given = typeof options === "number" ? undefined : options;
  const { sense } = readOptions(v.strictObject({ sense: v.optional(v.picklist(["min", "max"])) }), given);
  const sections = readEitherFormat(text);
  const program = sections.toProgram();
  if (sense !== undefined) return { ...program, sense };
  return sections.sense === undefined ? withPulpSense(program, text) : program;
}
