/** Reads a series from a CSV file: its values with their gaps, its times, and any covariates. */
import { readFileSync } from "node:fs";
import {
  checkNoTotals,
  DELIMITERS,
  type DecimalMark,
  decimalMark,
  type Line,
  normalized,
  parseLines,
  pickCells,
  readNumber,
  splitLines,
  toNumber,
} from "./csv.js";
import { isDate, timelineOf } from "./timeline.js";

const GAP = /^(|n\/?a|#n\/a|nan|null|none|[-–—?.])$/i;
const TIME_NAME = /^(|t|ds|id|index|step|period|quarter|week|day|hour|year|month|(date|time)[\w\s()]*)$/;

export interface SeriesRequest {
  /** Default: the only column of numbers. */
  column?: string;
  /** Default: the first column of dates, or with a name like "year". "none" takes the rows as they stand. */
  time?: string;
  covariates: string[];
  decimal?: DecimalMark;
}

export interface FileSeries {
  name: string;
  /** NaN is a gap. */
  values: number[];
  /** A row for each value. */
  covariates: number[][];
  /** The time at a place, or without times its number from 1. */
  label(place: number): string;
  hasTimes: boolean;
}

const isNumber = (text: string): boolean =>
  [toNumber(text.trim(), "."), toNumber(text.trim(), ",")].some(Number.isFinite);
const filled = ({ record }: Line): number => record.findLastIndex((cell) => cell.trim() !== "") + 1;

/** The lines from the header on, where no column's name is known. A file that has no header gets one. */
function findTable(bytes: Buffer): { lines: Line[]; delimiter: string } {
  const splits = DELIMITERS.map((delimiter) => ({ delimiter, lines: parseLines(bytes, delimiter) }));
  const middle = (lines: Line[]): Line | undefined => lines[lines.length >> 1];
  // Commas come last, since they may be decimal marks.
  const { lines, delimiter } = splits.findLast(({ lines }) => (middle(lines)?.record.length ?? 0) > 1) ?? splits[0];
  const width = lines.map(filled).sort((a, b) => a - b)[lines.length >> 1];
  const first = lines.findIndex(
    (line) => line.record.length >= width && line.record.some((cell) => isNumber(cell) || isDate(cell.trim())),
  );
  if (first < 0) throw new Error("the file has no line of numbers; expected CSV in UTF-8, with one value a line");
  if (first > 0 && lines[first - 1].record.length >= width) return { lines: lines.slice(first - 1), delimiter };
  const { record, info } = lines[first];
  if (width > 1 && !record.some((cell) => isDate(cell.trim()))) {
    throw new Error(
      `line ${info.lines} has ${width} cells and no header above it; expected a name for each column, and a decimal point in a single column`,
    );
  }
  const header = { record: record.map((_, j) => `column ${j + 1}`), info: { ...info, lines: info.lines - 1 } };
  return { lines: [header, ...lines.slice(first)], delimiter };
}

function chooseColumns([header, ...rows]: Line[], request: SeriesRequest): { name: string; time?: string } {
  const mostly = (test: (text: string) => boolean, j: number): boolean => {
    const cells = rows.map(({ record }) => record[j]?.trim() ?? "").filter((text) => !GAP.test(text));
    return cells.filter(test).length > cells.length / 2;
  };
  const taken = [request.column, request.time, ...request.covariates].map((name) => name && normalized(name));
  const free = header.record
    .map((title, j) => ({ title: title.trim(), j }))
    .filter(({ title }) => !taken.includes(normalized(title)));
  // Six digits may be a month or a sum of money, so they need the name of a time.
  const dates = free.filter(({ j }) => mostly((text) => isDate(text) && !isNumber(text), j));
  const named = free.filter(({ title, j }) => TIME_NAME.test(normalized(title)) && mostly(Boolean, j));
  const times = filled(header) > 1 ? [...dates, ...named] : [];
  const time = request.time === "none" ? undefined : (request.time ?? times[0]?.title);
  const others = free.filter((column) => !times.includes(column) && mostly(Boolean, column.j));
  const numeric = others.filter(({ j }) => mostly(isNumber, j));
  const choices = (numeric.length > 0 ? numeric : others).map(({ title }) => title);
  if (request.column !== undefined || choices.length === 1) return { name: request.column ?? choices[0], time };
  if (choices.length === 0)
    throw new Error("the file has no column of values beside its times; expected one, or --column NAME");
  const list = choices.map((title) => `"${title}"`).join(", ");
  throw new Error(`the file has the columns ${list}; add --column NAME for the one to forecast`);
}

export function readSeriesFile(path: string, request: SeriesRequest): FileSeries {
  const bytes = readFileSync(path);
  const { lines, delimiter } = request.column === undefined ? findTable(bytes) : splitLines(bytes, [request.column]);
  const { name, time } = chooseColumns(lines, request);
  const names = [name, ...request.covariates];
  const titles = lines[0].record.map(normalized);
  const unknown = [...names, time ?? name].find((title) => !titles.includes(normalized(title)));
  if (unknown !== undefined)
    throw new Error(`the header has no column "${unknown}"; expected one of ${lines[0].record.join(", ")}`);

  const rows = pickCells(lines, names);
  const mark = request.decimal ?? decimalMark(rows.flat(), delimiter);
  const table = rows.map((cells) => cells.map((cell) => (GAP.test(cell.text) ? Number.NaN : readNumber(cell, mark))));
  checkNoTotals(table);
  const timeline = time === undefined || rows.length < 2 ? undefined : timelineOf(pickCells(lines, [time]).flat());
  const places = timeline?.places ?? rows.map((_, row) => row);
  if (titles.length === 1) {
    // In a single column, an empty line may be a gap or only a space.
    const before = lines.findIndex((line, i) => i > 1 && line.info.lines > lines[i - 1].info.lines + 1);
    if (before >= 0)
      throw new Error(`line ${lines[before].info.lines - 1} is empty; expected NA for a gap, or no line`);
  }
  const grid = Array.from({ length: places.reduce((a, b) => Math.max(a, b)) + 1 }, () => names.map(() => Number.NaN));
  for (const [row, place] of places.entries()) grid[place] = table[row];
  return {
    name,
    values: grid.map(([value]) => value),
    covariates: grid.map((row) => row.slice(1)),
    label: timeline?.label ?? ((place) => String(place + 1)),
    hasTimes: timeline !== undefined,
  };
}
