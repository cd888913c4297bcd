import { crc32 as zlibCrc32 } from "node:zlib";
import { readSafetensors } from "convexnet";
import fc from "fast-check";
import { crc32 } from "../../../src/models/files/crc32.js";
import { unlessRefused } from "../../support/errors.js";
import { joinFile } from "../../support/safetensors.js";

const entry = (dtype, shape, start, end) => ({ dtype, shape, data_offsets: [start, end] });
const bytesOf = (array) => new Uint8Array(array.buffer);

test.each([
  ["F64", Float64Array.of(0.1, -0, 5e-324), [0.1, -0, 5e-324]],
  ["F32", Float32Array.of(0.1, -Infinity), [Math.fround(0.1), -Infinity]],
  [
    "F16",
    Uint16Array.of(0x3c00, 0xc100, 0x7bff, 1, 0x400, 0x8000, 0xfc00, 0x7e00),
    [1, -2.5, 65504, 2 ** -24, 2 ** -14, -0, -Infinity, NaN],
  ],
  ["BF16", Uint16Array.of(0x3f80, 0xc049, 1, 0x7f80), [1, -3.140625, 2 ** -133, Infinity]],
  ["F8_E5M2", Uint8Array.of(0x3c, 0xfb, 1, 0x7c), [1, -57344, 2 ** -16, Infinity]],
  ["F8_E4M3", Uint8Array.of(0x38, 0xfe, 0x78, 1, 0xff), [1, -448, 256, 2 ** -9, NaN]],
  ["I64", BigInt64Array.of(-1n, -(2n ** 53n) + 1n, 2n ** 40n + 5n), [-1, 1 - 2 ** 53, 2 ** 40 + 5]],
  ["U64", BigUint64Array.of(2n ** 63n, 2n ** 32n - 1n), [2 ** 63, 2 ** 32 - 1]],
  ["I32", Int32Array.of(-7), [-7]],
  ["U32", Uint32Array.of(4e9), [4e9]],
  ["I16", Int16Array.of(-300), [-300]],
  ["U16", Uint16Array.of(65535), [65535]],
  ["I8", Int8Array.of(-128), [-128]],
  ["U8", Uint8Array.of(255), [255]],
  ["BOOL", Uint8Array.of(0, 1), [0, 1]],
])("reads %s", (dtype, stored, expected) => {
  const file = joinFile({ x: entry(dtype, [stored.length], 0, stored.byteLength) }, bytesOf(stored));
  expect(readSafetensors(file).x.toArray()).toEqual(expected);
});

const header = {
  late: entry("U8", [2, 2], 4, 8),
  empty: entry("F64", [0, 3], 4, 4),
  ["__proto__"]: entry("F32", [], 0, 4),
  __metadata__: { format: "pt" },
};
const sample = joinFile(header, [...bytesOf(Float32Array.of(1.5)), 1, 2, 3, 4]);

test("reads scalars, empty tensors and any names, in any order, from any place in a buffer", () => {
  const padded = Uint8Array.of(9, ...sample, 9);
  for (const bytes of [padded.subarray(1, -1), padded.buffer.slice(1, -1)]) {
    const tensors = Object.entries(readSafetensors(bytes)).map(([name, x]) => [name, x.shape, x.toArray()]);
    expect(tensors).toEqual([
      [
        "late",
        [2, 2],
        [
          [1, 2],
          [3, 4],
        ],
      ],
      ["empty", [0, 3], []],
      ["__proto__", [], 1.5],
    ]);
  }
});

test.each([
  ["a path", "model.safetensors", /expected a Uint8Array/],
  ["no bytes", new Uint8Array(0), /expected a safetensors file/],
  ["a zip, as torch.save writes", Buffer.from("PK\x03\x04 and so on"), /expected a safetensors file/],
  ["a huge header", Buffer.from("\xff\xff\xff\xff\xff\xff\xff\x7f{}", "latin1"), /expected at most 16777216/],
  ["a cut header", sample.subarray(0, 30), /cut short/],
  ["cut data", sample.subarray(0, -1), /cut short/],
  ["extra data", Buffer.concat([sample, Buffer.of(0)]), /too long/],
  ["broken JSON", joinFile("{x"), /damaged header/],
  ["a huge tensor", joinFile({ x: entry("U8", [2e9], 0, 2e9) }), /cut short/],
  ["a huge empty tensor", joinFile({ x: entry("U8", [1e15, 0], 0, 0) }), /shape/],
  ["a wrong shape", joinFile({ x: entry("F32", [2], 0, 4) }, [0, 0, 0, 0]), /spans 4 bytes/],
  ["shared bytes", joinFile({ x: entry("U8", [1], 0, 1), y: entry("U8", [1], 0, 1) }, [0]), /starts at byte 0/],
  ["an unknown type", joinFile({ x: entry("C64", [0], 0, 0) }), /"x".dtype is "C64"/],
])("refuses %s", (_, bytes, message) => {
  expect(() => readSafetensors(bytes)).toThrow(message);
});

test("a mutated file is refused, or read into no more entries than it has bytes", () => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('0123456789-e.,"[]{}')));
  const edits = fc.array(fc.tuple(fc.nat(sample.length - 1), byte), { minLength: 1, maxLength: 3 });
  const property = fc.property(edits, (changes) => {
    const file = Uint8Array.from(sample);
    for (const [at, value] of changes) file[at] = value;
    const tensors = Object.values(unlessRefused(() => readSafetensors(file)) ?? {});
    expect(tensors.reduce((total, x) => total + x.data.length, 0)).toBeLessThanOrEqual(8);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test("crc32 is zlib's", () => {
  const property = fc.property(fc.uint8Array({ maxLength: 300, size: "max" }), (bytes) => {
    expect(crc32(bytes.subarray(1))).toBe(zlibCrc32(bytes.subarray(1)));
  });
  fc.assert(property, { seed: 1 });
});
