/** Fails unless the imports of src point one way, between files and between folders, and models keep to entry points. */
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import ts from "typescript";

type Edge = [from: string, to: string];

/** Each rule names some importers, and what they must not import. A solver's entry points are its top folder's files. */
const RULES: [importer: RegExp, forbidden: RegExp, reason: string][] = [
  [/^models\//, /^tensor\/(assembly|kernels|threads)\//, "a model imports the kernels"],
  [/^models\//, /^solvers\/[^/]+\/[^/]+\//, "a model imports a solver's insides"],
  [/^models\/(?!data\/|training\/)/, /^tensor\/memory\//, "a model imports the arena"],
];

const files = readdirSync("src", { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => file.endsWith(".ts") && !file.endsWith(".generated.ts"));

const imports = files.flatMap((file) =>
  ts
    .preProcessFile(readFileSync(`src/${file}`, "utf8"))
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }): Edge => [file, `${posix.join(posix.dirname(file), fileName).replace(/\.js$/, "")}.ts`]),
);

/** An import as one between two neighbours: files or folders in the deepest folder that holds both its ends. */
function betweenNeighbours([from, to]: Edge): Edge {
  const [a, b] = [from.split("/"), to.split("/")];
  const depth = a.findIndex((name, i) => name !== b[i]) + 1;
  return [a.slice(0, depth).join("/"), b.slice(0, depth).join("/")];
}

function cyclesOf(edges: Edge[]): string[] {
  const cycles: string[] = [];
  const done = new Set<string>();
  const visit = (node: string, path: string[]): void => {
    if (path.includes(node)) cycles.push([...path.slice(path.indexOf(node)), node].join(" → "));
    if (path.includes(node) || done.has(node)) return;
    for (const [from, to] of edges) if (from === node) visit(to, [...path, node]);
    done.add(node);
  };
  for (const [from] of edges) visit(from, []);
  return [...new Set(cycles)];
}

const faults = [
  ...cyclesOf(imports.map(betweenNeighbours)).map((cycle) => `imports go round: ${cycle}`),
  ...RULES.flatMap(([importer, forbidden, reason]) =>
    imports
      .filter(([from, to]) => importer.test(from) && forbidden.test(to))
      .map(([from, to]) => `${reason}: ${from} → ${to}`),
  ),
];
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
