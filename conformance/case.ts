import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

/** One reference problem. `faults` solves it and lists what is wrong with the answer. */
export interface Case {
  name: string;
  faults: () => string[];
}

/** The default export of each file in conformance/sets. It is given the data folder that has the file's name. */
export type ReferenceSet = (folder: string) => Case[];

export function readJson<Content>(folder: string, file: string): Content {
  return JSON.parse(readFileSync(join(folder, file), "utf8"));
}

/** One case for each JSON file in `folder`. */
export function jsonCases<Content>(folder: string, faults: (content: Content) => string[]): Case[] {
  return readdirSync(folder)
    .filter((file) => file.endsWith(".json"))
    .map((file) => ({ name: basename(file, ".json"), faults: () => faults(readJson(folder, file)) }));
}
