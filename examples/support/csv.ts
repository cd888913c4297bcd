/** Reads named columns of numbers from a CSV file as spreadsheets save it, or says what is wrong with the file. */
import { readFileSync } from "node:fs";
import { type Info, parse } from "csv-parse/sync";

export type DecimalMark = "." | ",";

export interface Line {
  record: string[];
  info: Info;
}

export interface Cell {
  text: string;
  place: string;
}

export const DELIMITERS = [",", ";", "\t", "|"];
const SUMMARY = /^(grand |sub-?)?(total|sum|average|mean)s?:?$/i;

/** Thousands may be grouped by spaces, apostrophes, or the mark that is not the decimal one. */
const NUMBERS: Record<DecimalMark, RegExp> = {
  ".": /^[+-]?(?=\.?\d)(\d*|[1-9]\d{0,2}([,'’\s]\d{3})+)(\.\d*)?(e[+-]?\d+)?$/i,
  ",": /^[+-]?(?=,?\d)(\d*|[1-9]\d{0,2}([.'’\s]\d{3})+)(,\d*)?(e[+-]?\d+)?$/i,
};

export function toNumber(text: string, mark: DecimalMark): number {
  const signed = text.replace("−", "-");
  if (!NUMBERS[mark].test(signed)) return Number.NaN;
  return Number(signed.replace(mark === "." ? /[,'’\s]/g : /[.'’\s]/g, "").replace(",", "."));
}

export function normalized(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** The lines that are not empty. */
export function parseLines(bytes: Buffer, delimiter: string): Line[] {
  const leniency = { relax_column_count: true, relax_quotes: true, skip_records_with_empty_values: true };
  return parse(bytes, {
    ...leniency,
    bom: true,
    info: true,
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
  }) as never;
}

/** The lines from the header on, split at whichever delimiter shows a header with the most of `names`. */
export function splitLines(bytes: Buffer, names: string[]): { lines: Line[]; delimiter: string } {
  let best: { lines: Line[]; delimiter: string; missing: string[] } | undefined;
  let fault: unknown;
  for (const delimiter of DELIMITERS) {
    let lines: Line[];
    try {
      lines = parseLines(bytes, delimiter);
    } catch (error) {
      fault ??= error;
      continue;
    }
    for (const [i, { record }] of lines.entries()) {
      const cells = record.map(normalized);
      const missing = names.filter((name) => !cells.includes(normalized(name)));
      if (missing.length === 0) return { lines: lines.slice(i), delimiter };
      if (missing.length < (best?.missing ?? names).length) best = { lines, delimiter, missing };
    }
  }
  if (best === undefined && fault !== undefined) throw fault;
  const missing = (best?.missing ?? names).map((name) => `"${name}"`).join(", ");
  throw new Error(`no header line names ${missing}; expected CSV in UTF-8, with a header that names every column used`);
}

/** The cells of the named columns, row by row. */
export function pickCells([header, ...lines]: Line[], names: string[]): Cell[][] {
  const titles = header.record.map(normalized);
  const columns = names.map((name) => titles.indexOf(normalized(name)));
  const twice = names.find((name, j) => titles.lastIndexOf(normalized(name)) !== columns[j]);
  if (twice !== undefined) throw new Error(`line ${header.info.lines} names "${twice}" twice; expected it once`);
  const filledLength = (record: string[]): number => record.findLastIndex((cell) => cell.trim() !== "") + 1;

  const rows = lines.filter(({ record }) => record.some((cell, j) => normalized(cell) !== titles[j]));
  if (rows.length === 0) throw new Error("the file has a header and no rows; expected at least one");
  return rows.map(({ record, info }) => {
    const line = `line ${info.lines}`;
    if (record.length < filledLength(titles) || filledLength(record) > titles.length) {
      throw new Error(`${line} has ${record.length} cells ("${record.join('", "')}"); expected ${titles.length}`);
    }
    const summary = record.find((cell) => SUMMARY.test(cell.trim()));
    if (summary !== undefined) throw new Error(`${line} is a summary ("${summary}"); expected data only, so delete it`);
    return columns.map((column, j) => ({ text: record[column].trim(), place: `${line}, column "${names[j]}"` }));
  });
}

/** The one decimal mark that the cells allow. */
export function decimalMark(cells: Cell[], delimiter: string): DecimalMark {
  const onlyWith = (mark: DecimalMark, other: DecimalMark): Cell | undefined =>
    cells.find(({ text }) => Number.isFinite(toNumber(text, mark)) && Number.isNaN(toNumber(text, other)));
  const [point, comma] = [onlyWith(".", ","), onlyWith(",", ".")];
  if (point && comma) {
    throw new Error(
      `${point.place} is "${point.text}" and ${comma.place} is "${comma.text}"; expected one decimal mark`,
    );
  }
  if (point || comma) return point ? "." : ",";
  // Between commas a point is a decimal point; a bare 1.234 means a thousand only where commas are decimal marks.
  const doubt = cells.find(({ text }) => (delimiter === "," ? /,\d{3}$/ : /[.,]\d{3}$/).test(text));
  if (doubt === undefined) return ".";
  throw new Error(`${doubt.place} is "${doubt.text}", which can be read in two ways; add --decimal . or --decimal ,`);
}

export function checkNoTotals(table: number[][]): void {
  const isTotal = (last: number, j: number): boolean =>
    Math.abs(table.reduce((total, row) => total + (row[j] || 0), -2 * last)) < 1e-3 * Math.abs(last);
  if (table.length <= 2 || !table[table.length - 1].every(isTotal)) return;
  throw new Error("the last line holds the totals of the others; expected data only, so delete it");
}

export function readNumber({ text, place }: Cell, mark: DecimalMark): number {
  const value = toNumber(text, mark);
  if (Number.isFinite(value)) return value;
  throw new Error(`${place} is ${text === "" ? "empty" : `"${text}"`}; expected a number with no unit`);
}

/** The value of a `--decimal` option. */
export function readDecimalOption(value: string | undefined): DecimalMark | undefined {
  if (value === undefined || value === "." || value === ",") return value;
  throw new Error(`--decimal is "${value}"; expected . or ,`);
}

/** The named columns of a file, one row a line. Other columns, empty lines and titles above the header are skipped. */
export function readColumns(path: string, names: string[], decimal?: DecimalMark): number[][] {
  const { lines, delimiter } = splitLines(readFileSync(path), names);
  const rows = pickCells(lines, names);
  const mark = decimal ?? decimalMark(rows.flat(), delimiter);
  const table = rows.map((cells) => cells.map((cell) => readNumber(cell, mark)));
  checkNoTotals(table);
  return table;
}
