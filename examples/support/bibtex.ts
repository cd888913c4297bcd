/** The BibTeX tags of Katakis, Tsoumakas and Vlahavas (2008), from the sparse ARFF files of the Mulan library. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

const WORDS = 1836;
const TAGS = 159;

/** One row of zeros and ones for each entry, in each of the two. */
export interface Bibtex {
  words: Uint8Array[];
  tags: Uint8Array[];
}

/** `dataFolder` holds bibtex/bibtex-train.arff.gz and bibtex/bibtex-test.arff.gz. */
export function loadBibtex(dataFolder: string, part: "train" | "test"): Bibtex {
  const text = gunzipSync(readFileSync(join(dataFolder, "bibtex", `bibtex-${part}.arff.gz`))).toString();
  // A row such as {44 1,70 1} lists the columns that are 1.
  const rows = Array.from(text.matchAll(/^\{(.*)\}/gm), ([, list]) => {
    const row = new Uint8Array(WORDS + TAGS);
    for (const entry of list.split(",")) row[Number.parseInt(entry, 10)] = 1;
    return row;
  });
  return { words: rows.map((row) => row.subarray(0, WORDS)), tags: rows.map((row) => row.subarray(WORDS)) };
}
