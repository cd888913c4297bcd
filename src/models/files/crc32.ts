/** The CRC-32 of zlib and PNG. */

const POLYNOMIAL = 0xedb88320;

/** Four tables of 256: table k holds the remainder of each byte when k zero bytes follow it. */
function makeTables(): Int32Array {
  const tables = new Int32Array(4 * 256);
  for (let i = 0; i < tables.length; i++) {
    let remainder = i < 256 ? i : tables[i - 256];
    for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 ? POLYNOMIAL : 0);
    tables[i] = remainder;
  }
  return tables;
}

let cachedTables: Int32Array | undefined;

export function crc32(bytes: Uint8Array): number {
  cachedTables ??= makeTables();
  const tables = cachedTables;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let crc = -1;
  let at = 0;
  for (; at + 4 <= bytes.length; at += 4) {
    const word = crc ^ view.getInt32(at, true);
    crc =
      tables[768 + (word & 255)] ^
      tables[512 + ((word >>> 8) & 255)] ^
      tables[256 + ((word >>> 16) & 255)] ^
      tables[word >>> 24];
  }
  for (; at < bytes.length; at++) crc = (crc >>> 8) ^ tables[(crc ^ bytes[at]) & 255];
  return ~crc >>> 0;
}
