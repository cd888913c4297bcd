/**
 * Builds dist/. `node` is one CommonJS file an entry, dependencies included, which loads quickly and which `import` and
 * `require` share; `esm` keeps a file a module, so that bundlers drop what a program does not use; `types` serves both.
 */
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type BuildOptions, buildSync } from "esbuild";

function licenceNotice(dependency: string): string {
  const folder = join("node_modules", dependency);
  const [file] = readdirSync(folder).filter((name) => name.startsWith("LICENSE"));
  return `/*! This file includes parts of ${dependency}.\n\n${readFileSync(join(folder, file), "utf8")}*/`;
}

/** Importing the CommonJS file itself would make Node scan all of it for names, which takes longer than loading it. */
function importWrapper(entry: string): string {
  const names = Object.keys(require(resolve("dist/node", entry)));
  return `import { createRequire } from "node:module";
const library = createRequire(import.meta.url)("./${entry}");
export const { ${names.join(", ")} } = library;
export default library;
`;
}

/**
 * The simplex core's WebAssembly build would take an eighth of a browser bundle, and the same core runs as JavaScript.
 * So bundlers leave it out for browsers, unless they are given the condition "compiled-simplex".
 */
function optionalCompiledCore(): object {
  const core = "./solvers/lp/method/compiled-core";
  renameSync(`dist/esm/${core}.js`, `dist/esm/${core}.present.js`);
  writeFileSync(`dist/esm/${core}.absent.js`, "export function solveCompiled() {}\n");
  writeFileSync(`dist/esm/${core}.js`, 'export { solveCompiled } from "#compiled-core";\n');
  const present = `${core}.present.js`;
  return { "#compiled-core": { "compiled-simplex": present, browser: `${core}.absent.js`, default: present } };
}

if (!process.argv.includes("--node-only")) {
  rmSync("dist", { recursive: true, force: true });
  execFileSync(process.execPath, [require.resolve("typescript/bin/tsc"), "-p", "tsconfig.build.json"], {
    stdio: "inherit",
  });
  const manifest = { type: "module", sideEffects: false, imports: optionalCompiledCore() };
  writeFileSync("dist/esm/package.json", JSON.stringify(manifest));
}

const forNode: BuildOptions = { outdir: "dist/node", bundle: true, platform: "node", target: "node20" };
const notices = Object.keys(require("../package.json").dependencies).map(licenceNotice);
// Less text loads sooner. Names stay, and lines stay short, for the sake of stack traces.
const compact: BuildOptions = { minifyWhitespace: true, minifySyntax: true, lineLimit: 160 };
buildSync({ ...forNode, ...compact, entryPoints: ["src/index.ts"], footer: { js: notices.join("\n") } });
// The bridge loads the main entry instead of holding a second Tensor class.
buildSync({ ...forNode, entryPoints: ["src/ndarray.ts"], external: ["./index.js", "ndarray"] });
writeFileSync("dist/node/index.mjs", importWrapper("index.js"));
