/** What makes a safetensors file a model file: its metadata has a checksum, a format version, a kind and the model. */
import { describeValue } from "../../common/errors.js";
import { crc32 } from "./crc32.js";
import { inOrderOfMention, type Packed, pack, unpack } from "./plain-data.js";
import { type Bytes, HEADER_START, openContainer, readTensors, writeSafetensors } from "./safetensors.js";

const FORMAT = "convexnet";
const FORMAT_VERSION = "2";
const KNOWN_VERSIONS = ["1", FORMAT_VERSION];

/** As we write a file, its header opens with the checksum's hexadecimal digits, which cover every byte after them. */
const CHECKSUM_START = HEADER_START + '{"__metadata__":{"checksum":"'.length;
const CHECKSUM_DIGITS = 8;

function checksumOf(file: Uint8Array): string {
  const checksum = crc32(file.subarray(CHECKSUM_START + CHECKSUM_DIGITS));
  return checksum.toString(16).padStart(CHECKSUM_DIGITS, "0");
}

/** The same contents always give the same bytes. */
function layOut(version: string, kind: string, packed: Packed): Uint8Array<ArrayBuffer> {
  const checksum = "0".repeat(CHECKSUM_DIGITS);
  return writeSafetensors(inOrderOfMention(packed), { checksum, format: FORMAT, version, kind, model: packed.json });
}

export function seal(kind: string, contents: object): Uint8Array<ArrayBuffer> {
  const file = layOut(FORMAT_VERSION, kind, pack(contents));
  file.set(new TextEncoder().encode(checksumOf(file)), CHECKSUM_START);
  return file;
}

/** The kind and contents of an intact file. Neither has been checked against the other. */
export function unseal(bytes: Bytes): { version: string; kind: string; contents: unknown } {
  const container = openContainer(bytes);
  const { checksum, format, version, kind = "", model = "" } = container.metadata;
  if (format !== FORMAT) {
    throw new RangeError("bytes holds tensors but no model; expected a file from saveModel. Try readSafetensors");
  }
  // The version comes first, since a later one may have another kind of checksum.
  if (!KNOWN_VERSIONS.includes(version)) {
    const found = `bytes has format version ${describeValue(version)}`;
    throw new RangeError(`${found}; expected at most "${FORMAT_VERSION}". A newer file needs a newer convexnet`);
  }
  const packed = { json: model, tensors: readTensors(container) };
  // Another writer may have saved the same contents in an order of its own.
  const actual = checksumOf(container.file) === checksum ? checksum : checksumOf(layOut(version, kind, packed));
  if (actual !== checksum) {
    throw new RangeError(`bytes has been altered: its checksum is "${actual}"; expected ${describeValue(checksum)}`);
  }
  return { version, kind, contents: unpack(packed) };
}
