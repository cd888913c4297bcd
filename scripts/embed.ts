import { type Embedded, FIRST_CHARACTER } from "../src/common/embedded.js";

/** `binary`, in the alphabet that suits `sample`, which has each of its bytes. Like binaries should share a sample. */
export function embed(binary: Uint8Array, sample = binary): Embedded {
  const counts = new Map<number, number>();
  for (const byte of sample) counts.set(byte, (counts.get(byte) ?? 0) + 1);
  const alphabet = [...counts].sort((a, b) => b[1] - a[1]).map(([byte]) => byte);
  const text = Array.from(binary, (byte) => String.fromCharCode(FIRST_CHARACTER + alphabet.indexOf(byte))).join("");
  return { alphabet, text };
}
