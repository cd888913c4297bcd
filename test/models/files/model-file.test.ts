import { crc32 } from "node:zlib";
import { Icnn, IcnnClassifier, IcnnRegressor, loadModel, readSafetensors, saveModel, tensor } from "convexnet";
import fc from "fast-check";
import { seal, unseal } from "../../../src/models/files/envelope.js";
import { isRefusal, unlessRefused } from "../../support/errors.js";
import { behaviour, MODEL_CASES } from "../../support/models.js";

const layers = [
  {
    Wy: [
      [1, -2],
      [0.5, -0],
    ],
    b: [0.1, 1 / 3],
  },
  { Wz: [[1, 2]] },
];
const CASES = [
  ...MODEL_CASES.map(({ name, Model, options, data, calls }) => ({
    name,
    calls,
    make: () => new Model(options).fit(...data),
  })),
  {
    name: "icnn",
    calls: { value: [[[1, 2]]], gradient: [[[1, 2]]], weights: [] },
    make: () => Icnn.fromWeights(layers, { activation: { softplusBeta: 5 } }),
  },
];

/** The path of each part of some data, at any depth. */
function pathsOf(data) {
  if (typeof data !== "object" || data === null || "shape" in data || ArrayBuffer.isView(data)) return [];
  return Object.keys(data).flatMap((key) => [[key], ...pathsOf(data[key]).map((path) => [key, ...path])]);
}

/** A file with a true checksum, in which `change` has replaced one part. */
function forged(file, path, change) {
  const { kind, contents } = unseal(file);
  const owner = path.slice(0, -1).reduce((part, key) => part[key], contents);
  owner[path.at(-1)] = change(owner[path.at(-1)]);
  return seal(kind, contents);
}

describe.each(CASES)("$name", ({ make, calls }) => {
  let model;
  let file;
  beforeAll(() => {
    model = make();
    file = saveModel(model);
  });

  test("comes back with the same class, options, answers and bytes", () => {
    const unaligned = Uint8Array.of(0, ...file).subarray(1);
    for (const bytes of [file, file.buffer, unaligned]) {
      const again = loadModel(bytes);
      expect(again.constructor).toBe(model.constructor);
      expect([again.options, again.report, behaviour(again, calls)]).toEqual([
        model.options,
        model.report,
        behaviour(model, calls),
      ]);
      expect(Buffer.compare(saveModel(again), file)).toBe(0);
    }
  });

  test("is refused when any bit is flipped, or bytes are cut or added", () => {
    const place = fc.nat(file.length - 1);
    const spoilt = fc.oneof(
      fc.tuple(place, fc.nat(7)).map(([at, bit]) => file.with(at, file[at] ^ (1 << bit))),
      place.map((length) => file.slice(0, length)),
      place.map((at) => Buffer.concat([file.subarray(0, at), Buffer.from(" "), file.subarray(at)])),
    );
    fc.assert(
      fc.property(spoilt, (bytes) => unlessRefused(() => loadModel(bytes)) === undefined),
      { seed: 1, numRuns: 150 },
    );
  });

  test("with a true checksum over parts that do not fit, is refused or answers without NaN", () => {
    const reshaped = (change) => (part) =>
      part?.toArray ? tensor(change(part.toArray())) : part?.slice ? change(part) : part;
    const changes = [
      ...[undefined, null, "x", -1, 0, 7, 1e12, [], {}].map((value) => () => value),
      reshaped((rows) => rows.slice(1)),
      reshaped((rows) => (Array.isArray(rows) ? [...rows, rows[0]] : rows)),
      reshaped((rows) => (Array.isArray(rows[0]) ? rows.map((row) => row.slice(1)) : rows)),
    ];
    const faults = pathsOf(unseal(file).contents).flatMap((path) =>
      changes.flatMap((change, i) => {
        try {
          const answers = behaviour(loadModel(forged(file, path, change)), calls);
          return JSON.stringify(answers).includes("null") ? `${path.join(".")}, change ${i}: no number` : [];
        } catch (error) {
          return isRefusal(error) ? [] : `${path.join(".")}, change ${i}: ${error.message}`;
        }
      }),
    );
    expect(faults).toEqual([]);
  });
});

test.each(CASES.filter(({ name }) => name.startsWith("icnn")))("a negative Wz in $name is refused", ({ make }) => {
  const file = saveModel(make());
  const paths = pathsOf(unseal(file).contents).filter((path) => path.at(-1).includes("Wz"));
  expect(paths.length).toBeGreaterThan(0);
  for (const path of paths) {
    const negative = forged(file, path, (Wz) => tensor(Wz.data.with(0, -1e-9), Wz.shape));
    expect(() => loadModel(negative)).toThrow(/Wz.*(negative|at least 0)/);
  }
});

test.each(MODEL_CASES)(
  "a warm start of $name goes on from a file as from the model",
  ({ Model, options, data, calls }) => {
    const model = new Model(options).fit(...data);
    const [first, second] = [loadModel(saveModel(model)), model].map((start) =>
      start.fit(...data, { warmStart: true }),
    );
    expect(behaviour(first, calls)).toEqual(behaviour(second, calls));
  },
);

test("labels stay as they were", () => {
  for (const labels of [
    ['"}</script>', "\ud800é\n"],
    ["$tensor", "__proto__"],
    [1e-7, -(2 ** 60)],
  ]) {
    const model = new IcnnClassifier({ hidden: [2], epochs: 1 }).fit([[0], [1]], labels);
    expect(loadModel(saveModel(model)).classes).toEqual(model.classes);
  }
});

describe("the file", () => {
  const file = Buffer.from(saveModel(Icnn.fromWeights(layers)));
  const edited = (from, to) => Buffer.from(file.toString("latin1").replace(from, to), "latin1");
  const resealed = (bytes) => {
    bytes.write(crc32(bytes.subarray(45)).toString(16).padStart(8, "0"), 37);
    return bytes;
  };

  test("is plain safetensors, with zlib's CRC-32 of all that follows its digits", () => {
    expect(readSafetensors(file)["state.1.Wz"].toArray()).toEqual([[1, 2]]);
    expect(resealed(Buffer.from(file))).toEqual(file);
  });

  test.each([
    ["newer", edited('"version":"2"', '"version":"3"'), /version "3".*newer convexnet/],
    ["altered", edited("relu", "ReLU"), /altered/],
    ["someone else's", edited("convexnet", "something"), /readSafetensors/],
    ["of an unknown kind", resealed(edited('"Icnn"', '"Tree"')), /kind is "Tree"/],
    ["short of a tensor", resealed(edited('"state.1.Wz":', '"state.1.Wx":')), /no tensor "state.1.Wz"/],
    ["not finite", resealed(Buffer.from(file).fill(0xff, file.length - 8)), /is NaN/],
  ])("is refused by cause if it is %s", (_, bytes, message) => {
    expect(() => loadModel(bytes)).toThrow(message);
  });

  test("must hold the class that the caller names, and a fitted model", () => {
    expect(loadModel(file, Icnn)).toBeInstanceOf(Icnn);
    expect(() => loadModel(file, IcnnRegressor)).toThrow("class Icnn; expected IcnnRegressor");
    expect(() => saveModel(new IcnnRegressor())).toThrow(/not fitted/);
  });
});
