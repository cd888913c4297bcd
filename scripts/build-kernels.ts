/** Compiles src/tensor/assembly with and without fused multiply-add, and embeds both builds in a generated module. */
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { HEAP_PAGES } from "../src/tensor/kernels/layout.js";
import { embed } from "./embed.js";

const BINARY = "out/kernels.wasm";
/** The import `env.memory` in the binary format. The flags of its limits come next. */
const MEMORY_IMPORT = Buffer.from("\x03env\x06memory\x02", "latin1");

function compile(features: string): Buffer {
  // Warning 112 is about vectors that cross into JavaScript, which none does, and 201 about 64-bit memories.
  const flags = `src/tensor/assembly/index.ts -o ${BINARY} -O3 --noAssert --runtime stub --enable ${features}
    --importMemory --noExportMemory --initialMemory 1 --maximumMemory ${HEAP_PAGES}
    --disableWarning 112 --disableWarning 201`;
  execFileSync(process.execPath, ["node_modules/assemblyscript/bin/asc.js", ...flags.split(/\s+/)], {
    stdio: "inherit",
  });
  return readFileSync(BINARY);
}

const binaries = [compile("simd"), compile("simd,relaxed-simd")];
const [simd, fma] = binaries.map((binary) => {
  const importAt = binary.indexOf(MEMORY_IMPORT);
  if (importAt < 0) throw new Error("the kernels do not import their memory");
  return JSON.stringify({ limitsAt: importAt + MEMORY_IMPORT.length, ...embed(binary, Buffer.concat(binaries)) });
});
writeFileSync(
  "src/tensor/kernels/builds.generated.ts",
  `// Written by scripts/build-kernels.ts.
export const SIMD_BUILD = ${simd};
export const FMA_BUILD = ${fma};
`,
);
