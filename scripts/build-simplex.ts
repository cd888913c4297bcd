/**
 * Compiles src/solvers/lp/core to WebAssembly, and embeds it in a generated module. The core is ordinary
 * TypeScript that keeps to what AssemblyScript understands, but for the few forms that are rewritten here.
 */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { embed } from "./embed.js";

const SIMPLEX = "src/solvers/lp";

function declarations(pattern: string, source: string): string {
  const fields = pattern.split(",").filter((field) => field.trim() !== "");
  const pairs = fields.map((field) => field.split(":").map((name) => name.trim()));
  return `const ${pairs.map(([field, name = field]) => `${name} = ${source}.${field}`).join(", ")};`;
}

function toAssemblyScript(source: string): string {
  return (
    source
      .replace('"../memory.js"', '"../../assembly/memory.js"')
      .replace('"./memory.js"', '"../assembly/memory.js"')
      .replace('"../../../common/budget.js"', '"../assembly/budget.js"')
      .replace(/\.js";/g, '";')
      .replace(/^import .*?;/gms, (text) => text.replaceAll("type ", ""))
      .replace(/@inline\s+\*\//g, "*/ @inline")
      // abs, max and min are built in.
      .replace(/^const \{[\w, ]+\} = Math;/gm, "")
      .replace(/\b(clz32|imul)\(/g, (_, name) => (name === "imul" ? "i32.mul(" : "clz<i32>("))
      .replace(/\b(Float64|Int32)Array\b/g, (_, kind) => `List<${kind === "Int32" ? "i32" : "f64"}>`)
      .replace(/\(\{([\w\s,:]+)\}(: [^{]+\{)/g, "(fields$2 const {$1} = fields;")
      .replace(/const \{([\w\s,:]+)\} =\s+([\w.]+);/g, (_, pattern, object) => declarations(pattern, object))
  );
}

async function compile(): Promise<Uint8Array> {
  // ts-node would turn a plain `import()` into `require`, which cannot load the compiler.
  const asc = await new Function("return import('assemblyscript/asc')")();
  const flags = `${SIMPLEX}/assembly/index.ts -o core.wasm --optimizeLevel 3 --shrinkLevel 1 --converge --noAssert --use abort=
    --runtime stub --initialMemory 4`;
  let binary: Uint8Array = new Uint8Array();
  const { error } = await asc.main(flags.split(/\s+/), {
    stderr: process.stderr,
    readFile: (file: string) => (existsSync(file) ? toAssemblyScript(readFileSync(file, "utf8")) : null),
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
