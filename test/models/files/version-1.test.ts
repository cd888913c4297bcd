/** Files of format version 1, with the answers that they gave when written. They are never written again. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadModel, saveModel } from "convexnet";
import { behaviour } from "../../support/models.js";
import { resaved } from "../../support/safetensors.js";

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

test.each(fixtures)("$file opens after another writer has saved it in its own order", ({ file, calls, answers }) => {
  expect(behaviour(loadModel(resaved(read(file))), calls)).toEqual(approximately(answers));
});

test.each(fixtures)("$file answers the same once it is saved in today's version", ({ file, calls, answers }) => {
  const again = resaved(saveModel(loadModel(read(file))));
  expect(behaviour(loadModel(again), calls)).toEqual(approximately(answers));
  again[again.length - 3] ^= 1;
  expect(() => loadModel(again)).toThrow("altered");
});

test("every class of version 1 has a file", () => {
  expect(new Set(fixtures.map(({ kind }) => kind)).size).toBe(7);
});
