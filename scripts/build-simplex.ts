/** Compiles src/solvers/lp/core to WebAssembly, and embeds it in a generated module. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { embed } from "./embed.js";
import { toAssemblyScript } from "./to-assembly-script.js";

const SIMPLEX = "src/solvers/lp";
const STAND_INS = new Map([
  [`${SIMPLEX}/core/memory`, `${SIMPLEX}/assembly/memory`],
  ["src/common/budget", `${SIMPLEX}/assembly/budget`],
]);

async function compile(): Promise<Uint8Array> {
  // ts-node would turn a plain `import()` into `require`, which cannot load the compiler.
  const asc = await new Function("return import('assemblyscript/asc')")();
  const flags = `${SIMPLEX}/assembly/index.ts -o core.wasm --optimizeLevel 3 --shrinkLevel 1 --converge --noAssert --use abort=
    --runtime stub --initialMemory 4`;
  let binary: Uint8Array = new Uint8Array();
  const { error } = await asc.main(flags.split(/\s+/), {
    stderr: process.stderr,
    readFile: (file: string) =>
      existsSync(file) ? toAssemblyScript(file, readFileSync(file, "utf8"), STAND_INS) : null,
    writeFile: (_: string, contents: Uint8Array) => {
      binary = contents;
    },
  });
  if (error) throw error;
  return binary;
}

compile().then((binary) => {
  const source = `// Written by scripts/build-simplex.ts.\nexport const BUILD = ${JSON.stringify(embed(binary))};\n`;
  writeFileSync(`${SIMPLEX}/method/build.generated.ts`, source);
});
