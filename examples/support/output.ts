import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

/** Writes a file into out/, and says where it is. */
export function writeOutput(fileName: string, content: string | Uint8Array): void {
  const path = resolve("out", fileName);
  mkdirSync("out", { recursive: true });
  writeFileSync(path, content);
  console.log(`Wrote ${path}`);
}
