/** Type-checks and runs the code samples of the given pages (by default, all), and follows their links. */
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { transformSync } from "esbuild";
import ts from "typescript";
import { anchorsOf, linksOf, type Sample, samplesOf } from "./pages.js";
import { libraryProgram } from "./program.js";

/** Inside the package, so that "convexnet" is the built package itself. */
const FOLDER = resolve("out/samples");
const TIME_LIMIT_MS = 60_000;

function pathOf({ place }: Sample, extension: string): string {
  return join(FOLDER, `${place.replace(/\W/g, "-")}.${extension}`);
}

function typeFaults(samples: Sample[]): string[] {
  for (const sample of samples) writeFileSync(pathOf(sample, "mts"), sample.code);
  const program = libraryProgram(samples.map((sample) => pathOf(sample, "mts")));
  return samples.flatMap((sample) =>
    program
      .getSemanticDiagnostics(program.getSourceFile(pathOf(sample, "mts")))
      .map(({ messageText }) => `${sample.place}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`),
  );
}

function runFaults(sample: Sample): string[] {
  const path = pathOf(sample, "mjs");
  writeFileSync(path, transformSync(sample.code, { loader: "ts", sourcefile: sample.place }).code);
  const run = spawnSync(process.execPath, [path], { cwd: FOLDER, encoding: "utf8", timeout: TIME_LIMIT_MS });
  if (run.status !== 0) return [`${sample.place} failed: ${run.error?.message ?? run.stderr}`];
  const isAsShown = sample.output === undefined || sample.output.trim() === run.stdout.trim();
  return isAsShown ? [] : [`${sample.place} prints something other than the page shows:\n${run.stdout}`];
}

function linkFaults(page: string): string[] {
  return linksOf(page).flatMap((link) => {
    const [file, anchor] = link.split("#");
    const target = file === "" ? page : join(dirname(page), file);
    const isSound = existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
    return isSound ? [] : [`${page}: the link to ${link} leads nowhere`];
  });
}

function allPages(): string[] {
  return [".", "docs"]
    .flatMap((folder) => readdirSync(folder).map((file) => join(folder, file)))
    .filter((file) => file.endsWith(".md"));
}

const pages = process.argv.length > 2 ? process.argv.slice(2) : allPages();
const samples = pages.flatMap(samplesOf);
rmSync(FOLDER, { recursive: true, force: true });
// The files that samples read.
cpSync("docs/data", FOLDER, { recursive: true });
const faults = [...pages.flatMap(linkFaults), ...typeFaults(samples), ...samples.flatMap(runFaults)];
for (const fault of faults) console.error(fault);
console.log(`${samples.length} samples on ${pages.length} pages, ${faults.length} faults`);
process.exitCode = faults.length > 0 ? 1 : 0;
