/**
 * Bytes as text, one character each, the commonest having the printable characters from the space on. A bundle then
 * compresses a quarter better than with base64, which hides the repeats.
 */
export interface Embedded {
  /** The byte that each character stands for. */
  alphabet: number[];
  text: string;
}

export const FIRST_CHARACTER = 32;

export function bytesOf({ alphabet, text }: Embedded): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = alphabet[text.charCodeAt(i) - FIRST_CHARACTER];
  return bytes;
}
