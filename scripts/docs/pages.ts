/** Finds the code samples and links of the manual's pages. */
import { readFileSync } from "node:fs";

export interface Sample {
  /** `page:line`. */
  place: string;
  code: string;
  /** What the page says that it prints: the next block, if that is marked `text output`. */
  output: string | undefined;
}

const BLOCK = /^( *)```(.*)\n([\s\S]*?)^\1```$/gm;

/** The blocks marked `ts`, each of which is a whole program. Those marked `ts fragment` are left out. */
export function samplesOf(page: string): Sample[] {
  const text = readFileSync(page, "utf8");
  const blocks = [...text.matchAll(BLOCK)];
  return blocks.flatMap(({ 2: kind, 3: code, index }, i) => {
    const place = `${page}:${text.slice(0, index).split("\n").length}`;
    const output = blocks[i + 1]?.[2] === "text output" ? blocks[i + 1][3] : undefined;
    return kind === "ts" ? [{ place, code, output }] : [];
  });
}

function proseOf(page: string): string {
  return readFileSync(page, "utf8").replace(BLOCK, "");
}

/** The targets of the links and pictures that stay within the repository. */
export function linksOf(page: string): string[] {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, "");
  return Array.from(prose.matchAll(/\]\(([^):]+)\)/g), (match) => match[1]);
}

/** The anchors that GitHub gives to a page's headings. */
export function anchorsOf(page: string): string[] {
  return Array.from(proseOf(page).matchAll(/^#+ (.*)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}
