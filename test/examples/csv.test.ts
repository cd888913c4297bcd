import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readColumns } from "../../examples/support/csv.js";

const folder = mkdtempSync(join(tmpdir(), "convexnet-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content, decimal = undefined) {
  writeFileSync(join(folder, "points.csv"), content);
  return readColumns(join(folder, "points.csv"), ["cost", "flow"], decimal);
}

test.each([
  ["plain", "flow,cost\n1234.5,-2\n0.125,3e2\n"],
  ["with a byte-order mark and CRLF", "\ufeffflow,cost\r\n1234.5,-2\r\n0.125,300"],
  ["in UTF-16 with tabs", Buffer.from("\ufeffflow\tcost\r\n1234.5\t-2\r\n0.125\t300\r\n", "utf16le")],
  ["with semicolons and decimal commas", "sep=;\nflow;cost\n1.234,5;−2\n0,125;300\n"],
  ["with grouped thousands", 'flow,cost\n"1,234.5",-2\n.125,300\n'],
  ["with a title, gaps and more columns", 'Plant\n\nsite, Flow ,COST,\n"a, b",1234.5,-2,\n,,,\nc, 0.125 ,300,\n'],
])("reads a file that is %s", (_, content) => {
  expect(read(content)).toEqual([
    [-2, 1234.5],
    [300, 0.125],
  ]);
});

test.each([
  ["flow;cost\n1.234;2\n", 'line 2, column "flow" is "1.234", which can be read in two ways; add --decimal'],
  ['flow,cost\n"1,234",2\n', "can be read in two ways"],
  ["flow;cost\n1,5;2.5\n", "expected one decimal mark"],
  ["flow,cost\n1,5,2\n", "line 2 has 3 cells"],
  ["flow,cost\n1,\n", 'line 2, column "cost" is empty'],
  ["flow,cost\n1,2%\n", 'line 2, column "cost" is "2%"'],
  ["flow,cost\n0x10,2\n", 'is "0x10"'],
  ["flow,price\n1,2\n", 'no header line names "cost"'],
  ["flow,cost,cost\n1,2,3\n", 'names "cost" twice'],
  ["day,flow,cost\n1,1,2\nTotal,1,2\n", 'line 3 is a summary ("Total")'],
  ["flow,cost\n1,2\n3,4\n4,6\n", "the last line holds the totals"],
  ["flow,cost\n", "a header and no rows"],
])("refuses %j", (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test("a given decimal mark settles the doubt", () => {
  expect([".", ","].map((mark) => read("flow;cost\n1.234;2\n", mark)[0][1])).toEqual([1.234, 1234]);
});
