import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readSeriesFile } from "../../examples/support/series-csv.js";

const folder = mkdtempSync(join(tmpdir(), "convexnet-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content, request = {}) {
  writeFileSync(join(folder, "series.csv"), content);
  return readSeriesFile(join(folder, "series.csv"), { covariates: [], ...request });
}

test.each([
  ["with an empty cell", "month,sales\n2020-11,1.5\n2020-12,4\n2021-01,\n2021-02,2\n", "2021-03"],
  ["with a missing row and no header", "2020-11-30,1.5\n2020-12-31,4\n2021-02-28,2\n", "2021-03"],
  ["in reverse, with days first", "Sales\n\nTag;Wert\n01.02.2021;2\n01.12.2020;4\n01.11.2020;1,5\n", "2021-03"],
  ["with months first", "when,x\n12/30/20,1.5\n12/31/20,4\n1/2/21,2\n", "2021-01-03"],
  ["with named months", "x\twhen\n1.5\tNov 2020\n4\tDec 2020\n2\tFeb 2021\n", "2021-03"],
  ["with quarters", "when,x\n2020 Q3,1.5\n2020 Q4,4\n2021 Q2,2\n", "2021-07"],
  [
    "with hours in two zones",
    "at,x\n2021-03-28T01:00+01:00,1.5\n2021-03-28T03:00+02:00,4\n2021-03-28T05:00+02:00,2\n",
    "2021-03-28 04:00",
  ],
  ["with years", "year,x\n1990,1.5\n1991,4\n1993,2\n", "1994"],
  ["of one bare column", "1.5\n4\nNA\n2\n", "5"],
])("reads a series %s", (_, content, next) => {
  const { values, label } = read(content);
  expect([values, label(4)]).toEqual([[1.5, 4, Number.NaN, 2], next]);
});

test("weekends are no gaps in a series of weekdays", () => {
  const { values, label } = read(`day,x\n${[4, 5, 6, 7, 8, 11, 13].map((day) => `2021-01-${day},${day}\n`).join("")}`);
  expect([values, label(10)]).toEqual([[4, 5, 6, 7, 8, 11, Number.NaN, 13], "2021-01-18"]);
});

test("covariates keep their rows", () => {
  const { values, covariates } = read("t,heat,x\n2,21,\n1,20,7\n", { covariates: ["heat"] });
  expect([values, covariates]).toEqual([
    [7, Number.NaN],
    [[20], [21]],
  ]);
});

test.each([
  ["date,a,b\n2020-01,1,2\n", 'the columns "a", "b"; add --column'],
  ["date,a\n2020-01,1\n2020-01,2\n2020-02,2\n", 'line 3, column "date" is "2020-01", as on line 2'],
  ["date,a\n2020-01,1\n2020-02,2\nsoon,2\n", 'line 4, column "date" is "soon"; expected a date'],
  ["a\n1\n\n2\n", "line 3 is empty; expected NA"],
  ["1,5\n2,5\n", "no header"],
  ["date,a\n2020-01,1\n2020-02,2 kg\n", 'is "2 kg"; expected a number'],
  ["", "no line of numbers"],
])("refuses %j with the cause", (content, message) => {
  expect(() => read(content)).toThrow(message);
});
