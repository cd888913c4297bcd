/**
 * The safetensors container: the header's length in eight bytes, a JSON header that gives each tensor's type, shape and
 * span, then the tensors' bytes with no gap between them.
 */
import * as v from "valibot";
import { describeValue, wrongType } from "../../common/errors.js";
import { readOptions, wholeNumber } from "../../common/options.js";
import { readShape } from "../../tensor/arguments.js";
import { formatShape, sizeOf } from "../../tensor/shape.js";
import { Tensor } from "../../tensor/tensor.js";
import { type Dtype, dtypes } from "./dtypes.js";

/** The contents of a file. */
export type Bytes = Uint8Array | ArrayBuffer;

export const HEADER_START = 8;
/** Room for some 100,000 tensors, and little enough to parse at once. */
const MAX_HEADER_BYTES = 2 ** 24;

interface Entry {
  name: string;
  dtype: Dtype;
  shape: number[];
  start: number;
  end: number;
}

/** A file whose header fits its data. No tensor has been read yet. */
export interface Container {
  file: Uint8Array;
  metadata: Record<string, string>;
  entries: Entry[];
  data: DataView;
}

function viewOf(bytes: Bytes): Uint8Array {
  // Tags tell the kind even of a value from another realm.
  const tag = Object.prototype.toString.call(bytes).slice(8, -1);
  if (ArrayBuffer.isView(bytes) && tag === "Uint8Array") return bytes;
  if (tag === "ArrayBuffer" || tag === "SharedArrayBuffer") return new Uint8Array(bytes);
  throw wrongType("bytes", bytes, "a Uint8Array or an ArrayBuffer");
}

function headerLength(file: Uint8Array): number {
  if (file.length <= HEADER_START || file[HEADER_START] !== "{".charCodeAt(0)) {
    throw new RangeError(`bytes has no header in its ${file.length} bytes; expected a safetensors file`);
  }
  const length = Number(new DataView(file.buffer, file.byteOffset).getBigUint64(0, true));
  checkHeaderLength(length);
  if (HEADER_START + length > file.length) {
    throw new RangeError(`bytes is cut short: it has ${file.length} bytes; expected a header of ${length}`);
  }
  return length;
}

function checkHeaderLength(length: number): void {
  if (length > MAX_HEADER_BYTES) {
    throw new RangeError(`the file's header has ${length} bytes; expected at most ${MAX_HEADER_BYTES}`);
  }
}

function parseHeader(header: Uint8Array): Record<string, unknown> {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(header.slice()));
  } catch (cause) {
    throw new RangeError("bytes has a damaged header; expected JSON in UTF-8", { cause });
  }
}

function readEntries(header: Record<string, unknown>): Entry[] {
  const types = dtypes();
  const offset = wholeNumber(0);
  const schema = v.object({
    dtype: v.picklist(Object.keys(types)),
    shape: v.unknown(),
    data_offsets: v.strictTuple([offset, offset]),
  });
  return Object.entries(header).map(([name, value]) => {
    const place = `tensor ${describeValue(name)}`;
    const entry = readOptions(schema, value, place);
    const [dtype, [start, end]] = [types[entry.dtype], entry.data_offsets];
    const shape = readShape(entry.shape, `${place}.shape`);
    if (end - start !== sizeOf(shape) * dtype.bytes) {
      throw new RangeError(
        `${place} spans ${end - start} bytes; expected ${entry.dtype} of shape ${formatShape(shape)}`,
      );
    }
    return { name, dtype, shape, start, end };
  });
}

/** Since no two tensors share a byte, reading a file takes at most eight times its size. */
function checkSpans(entries: Entry[], dataLength: number): void {
  let reached = 0;
  for (const { name, start, end } of entries.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start !== reached) {
      throw new RangeError(`tensor ${describeValue(name)} starts at byte ${start} of the data; expected ${reached}`);
    }
    reached = end;
  }
  if (reached !== dataLength) {
    const fault = reached > dataLength ? "is cut short" : "is too long";
    throw new RangeError(`bytes ${fault}: it has ${dataLength} bytes of data; expected ${reached}`);
  }
}

export function openContainer(bytes: Bytes): Container {
  const file = viewOf(bytes);
  const dataStart = HEADER_START + headerLength(file);
  const { __metadata__, ...header } = parseHeader(file.subarray(HEADER_START, dataStart));
  const metadata = readOptions(v.record(v.string(), v.string()), __metadata__ ?? {}, "__metadata__");
  const entries = readEntries(header);
  checkSpans(entries, file.length - dataStart);
  return {
    file,
    metadata,
    entries,
    data: new DataView(file.buffer, file.byteOffset + dataStart, file.length - dataStart),
  };
}

export function readTensors({ entries, data }: Container): Map<string, Tensor> {
  const tensors = new Map<string, Tensor>();
  for (const { name, dtype, shape, start } of entries) {
    const { bytes, read } = dtype;
    const values = new Float64Array(sizeOf(shape));
    for (let i = 0; i < values.length; i++) values[i] = read(data, start + i * bytes);
    tensors.set(name, new Tensor(values, shape));
  }
  return tensors;
}

/**
 * The tensors of a safetensors file by name, as float64. It reads the 8- to 64-bit float and integer types, BF16 and
 * BOOL. A damaged file gets a TypeError or RangeError before any tensor is made.
 */
export function readSafetensors(bytes: Bytes): Record<string, Tensor> {
  return Object.fromEntries(readTensors(openContainer(bytes)));
}

/** A file of F64 tensors, which must be row-major. The metadata comes first in the header, in its own order. */
export function writeSafetensors(
  tensors: Map<string, Tensor>,
  metadata: Record<string, string>,
): Uint8Array<ArrayBuffer> {
  const header: Record<string, unknown> = { __metadata__: metadata };
  let dataLength = 0;
  for (const [name, { shape, size }] of tensors) {
    header[name] = { dtype: "F64", shape, data_offsets: [dataLength, dataLength + 8 * size] };
    dataLength += 8 * size;
  }
  const json = new TextEncoder().encode(JSON.stringify(header));
  // Spaces pad the header, so that the data is aligned for readers that map the file.
  const length = 8 * Math.ceil(json.length / 8);
  checkHeaderLength(length);
  const file = new Uint8Array(HEADER_START + length + dataLength);
  file.fill(" ".charCodeAt(0), HEADER_START, HEADER_START + length).set(json, HEADER_START);
  const view = new DataView(file.buffer);
  view.setBigUint64(0, BigInt(length), true);
  let at = HEADER_START + length;
  for (const { data, offset, size } of tensors.values()) {
    for (let i = 0; i < size; i++, at += 8) view.setFloat64(at, data[offset + i], true);
  }
  return file;
}
