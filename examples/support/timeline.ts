/** Puts the rows of a file on an even grid of time, so that a file in reverse or with missing rows keeps its seasons. */
import type { Cell } from "./csv.js";

const DAY_MS = 86_400_000;
const CLOCK = /[T\s,]+(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?\s*(?:Z|UTC|([+-]\d\d):?(\d\d)?)?$/i;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/** The orders in which a date's parts may stand; q is a quarter. */
const ORDERS = ["ymd", "dmy", "mdy", "ym", "my", "yq", "qy"];
/** A grid with more places than this for each row is no reading of the file. */
const MAX_PLACES_PER_ROW = 3;

export interface Timeline {
  /** Each row's place on the grid, from 0. */
  places: number[];
  /** The time at any place, later ones too. */
  label(place: number): string;
}

/** Milliseconds since 1970, or NaN if the text is no date in this order. */
function timeOf(text: string, order: string): number {
  const [clock = "", hours = 0, minutes = 0, seconds = 0, noon, zoneHours = "0", zoneMinutes = 0] =
    CLOCK.exec(text) ?? [];
  const date = text.slice(0, text.length - clock.length).replace(/^(\d{4})(\d\d)(\d\d)?$/, "$1-$2-$3");
  const parts = date.toLowerCase().match(/q\d|\d+|[a-z]{3,}/g) ?? [];
  if (parts.length !== order.length || (/^[\d.,]+$/.test(date) && parts.length < 3)) return Number.NaN;
  const part = (letter: string): string => parts[order.indexOf(letter)] ?? "1";
  const named = MONTHS.indexOf(part("m").slice(0, 3)) + 1;
  const month = order.includes("q") ? 3 * Number(/^q([1-4])$/.exec(part("q"))?.[1]) - 2 : named || Number(part("m"));
  if (!/^(\d\d){1,2}$/.test(part("y"))) return Number.NaN;
  // Two digits are read as spreadsheets read them: 30 is 1930, and 29 is 2029.
  const year = Number(part("y")) + (part("y").length === 4 ? 0 : Number(part("y")) < 30 ? 2000 : 1900);
  const day = new Date(Date.UTC(year, month - 1, Number(part("d"))));
  if (day.getUTCMonth() !== month - 1) return Number.NaN;
  const hour = noon ? (Number(hours) % 12) + (/p/i.test(noon) ? 12 : 0) : Number(hours);
  const zone = 60 * Number(zoneHours) + (zoneHours.startsWith("-") ? -1 : 1) * Number(zoneMinutes);
  return day.getTime() + 1000 * (60 * (60 * hour + Number(minutes) - zone) + Number(seconds));
}

export function isDate(text: string): boolean {
  return ORDERS.some((order) => Number.isFinite(timeOf(text, order)));
}

/** Times as counts of months, of weekdays or of milliseconds, whichever they keep to, and the way back to words. */
function countsOf(times: number[]): { counts: number[]; words(count: number): string } {
  const dates = times.map((time) => new Date(time));
  const iso = (time: number, length: number): string => new Date(time).toISOString().slice(0, length).replace("T", " ");
  const months = dates.map((date) => 12 * date.getUTCFullYear() + date.getUTCMonth());
  const isLastDay = (time: number): boolean => new Date(time + DAY_MS).getUTCDate() === 1;
  if (dates.every((date) => date.getUTCDate() === dates[0].getUTCDate()) || times.every(isLastDay)) {
    if (new Set(months).size === new Set(times).size)
      return { counts: months, words: (count) => iso(Date.UTC(1970, count - 12 * 1970), 7) };
  }
  const areDays = times.every((time) => time % DAY_MS === 0);
  const weekdays = new Set(dates.map((date) => date.getUTCDay()));
  if (areDays && weekdays.size === 5 && !weekdays.has(0) && !weekdays.has(6)) {
    // Day −3 was a Monday.
    const counts = times.map((time) => time / DAY_MS + 3).map((day) => day - 2 * Math.floor(day / 7));
    return { counts, words: (count) => iso((count + 2 * Math.floor(count / 5) - 3) * DAY_MS, 10) };
  }
  return {
    counts: times,
    words: (count) => iso(count, areDays ? 10 : times.every((time) => time % 60_000 === 0) ? 16 : 19),
  };
}

/** The grid whose step is the middle distance between neighbours, or the reason that there is none. */
function gridOf(cells: Cell[], counts: number[], words: (count: number) => string): Timeline | string {
  const order = counts.map((_, row) => row).sort((a, b) => counts[a] - counts[b]);
  const distances = order.slice(1).map((row, i) => counts[row] - counts[order[i]]);
  const step = distances.toSorted((a, b) => a - b)[(distances.length - 1) >> 1];
  const first = counts[order[0]];
  const places = counts.map((count) => (count - first) / step);
  let bad = distances.indexOf(0);
  if (bad < 0) bad = distances.findIndex((distance) => distance % step !== 0);
  if (bad < 0 && places[order[order.length - 1]] > MAX_PLACES_PER_ROW * places.length) {
    bad = distances.indexOf(distances.reduce((a, b) => Math.max(a, b)));
  }
  if (bad < 0) return { places, label: (place) => words(first + step * place) };
  const [before, { text, place }] = [cells[order[bad]], cells[order[bad + 1]]];
  const fault = distances[bad] === 0 ? `as on ${before.place.split(",")[0]}` : `out of step after "${before.text}"`;
  return `${place} is "${text}", ${fault}; expected one row for each of evenly spaced times, or --time none to take the rows as they stand`;
}

/** Dates are read in the order of parts that leaves the fewest gaps. Plain numbers such as years serve if they make a grid. */
export function timelineOf(cells: Cell[]): Timeline | undefined {
  const readings = ORDERS.map((order) => cells.map(({ text }) => timeOf(text, order)));
  const grids = readings
    .filter((times) => times.every(Number.isFinite))
    .map(countsOf)
    .map(({ counts, words }) => gridOf(cells, counts, words));
  const span = ({ places }: Timeline): number => places.reduce((a, b) => Math.max(a, b));
  const [best] = grids.filter((grid) => typeof grid !== "string").sort((a, b) => span(a) - span(b));
  if (best !== undefined) return best;
  if (grids.length > 0) throw new Error(grids[0] as string);
  const numbers = cells.map(({ text }) => (text === "" ? Number.NaN : Number(text)));
  if (numbers.every(Number.isFinite)) {
    const grid = gridOf(cells, numbers, String);
    return typeof grid === "string" ? undefined : grid;
  }
  const known = (times: number[]): number => times.filter(Number.isFinite).length;
  const likeliest = readings.reduce((a, b) => (known(b) > known(a) ? b : a));
  if (known(likeliest) === 0) return undefined;
  const { text, place } = cells[likeliest.findIndex(Number.isNaN)];
  throw new Error(
    `${place} is "${text}"; expected a date like the others, or --time none to take the rows as they stand`,
  );
}
