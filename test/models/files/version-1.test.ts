/** Files of format version 1, with the answers that they gave when written. They are never written again. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadModel } from "convexnet";
import { behaviour, MODEL_CASES } from "../../support/models.js";

const read = (file) => readFileSync(join(__dirname, "../../fixtures/models-v1", file));
const fixtures = JSON.parse(read("expected.json").toString());

/** Other kernels may round otherwise. */
function approximately(expected) {
  if (typeof expected === "number") return expect.closeTo(expected, 8);
  if (typeof expected !== "object") return expected;
  if (Array.isArray(expected)) return expected.map(approximately);
  return Object.fromEntries(Object.entries(expected).map(([key, value]) => [key, approximately(value)]));
}

test.each(fixtures)("$file opens and answers as it did", ({ file, kind, calls, answers }) => {
  const model = loadModel(read(file));
  expect(model.constructor.name).toBe(kind);
  expect(behaviour(model, calls)).toEqual(approximately(answers));
});

test("every class has a file", () => {
  const classes = ["Icnn", ...MODEL_CASES.map(({ Model }) => Model.name)];
  expect(new Set(fixtures.map(({ kind }) => kind))).toEqual(new Set(classes));
});
