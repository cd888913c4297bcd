/** Puts a safetensors file together, sharing nothing with the library. */

export function joinFile(header, data = []) {
  const json = Buffer.from(typeof header === "string" ? header : JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(json.length));
  return Buffer.concat([length, json, Buffer.from(data)]);
}

/** The same contents as the official library lays them out: tensors by name, and the metadata in another order. */
export function resaved(bytes) {
  const file = Buffer.from(bytes);
  const dataStart = 8 + Number(file.readBigUInt64LE());
  const { __metadata__, ...entries } = JSON.parse(file.subarray(8, dataStart).toString());
  const header = { __metadata__: Object.fromEntries(Object.entries(__metadata__).reverse()) };
  let end = 0;
  const parts = Object.keys(entries)
    .sort()
    .map((name) => {
      const part = file.subarray(...entries[name].data_offsets.map((offset) => dataStart + offset));
      header[name] = { ...entries[name], data_offsets: [end, end + part.length] };
      end += part.length;
      return part;
    });
  return joinFile(header, Buffer.concat(parts));
}
