/** Takes safetensors files apart and puts them together, sharing nothing with the library. */

export function joinFile(header, data = []) {
  const json = Buffer.from(typeof header === "string" ? header : JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(json.length));
  return Buffer.concat([length, json, Buffer.from(data)]);
}

export function splitFile(bytes) {
  const file = Buffer.from(bytes);
  const dataStart = 8 + Number(file.readBigUInt64LE());
  return { header: JSON.parse(file.subarray(8, dataStart).toString()), data: file.subarray(dataStart) };
}
