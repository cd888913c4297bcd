/**
 * Builds dist/: `node` is one CommonJS file an entry, which `import` and `require` share and which loads quickly;
 * `esm` keeps a file a module, so that bundlers drop what a program does not use; `types` serves both.
 */
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

if (!process.argv.includes("--node-only")) {
  rmSync("dist", { recursive: true, force: true });
  execFileSync(process.execPath, [require.resolve("typescript/bin/tsc"), "-p", "tsconfig.build.json"], {
    stdio: "inherit",
  });
  writeFileSync("dist/esm/package.json", JSON.stringify({ type: "module", sideEffects: false }));
}

buildSync({
  entryPoints: ["src/index.ts", "src/ndarray.ts"],
  outdir: "dist/node",
  bundle: true,
  platform: "node",
  target: "node20",
  packages: "external",
  // The bridge loads the main entry instead of holding a second Tensor class.
  external: ["./index.js"],
});
