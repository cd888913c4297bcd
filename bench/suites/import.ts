/** From nothing to the first optimum: loading a package and solving a program of two columns, in a new process. */
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { median, type Row } from "../harness.js";

const RUNS = 7;
const OPTIMUM = 11;

/** What each package does once it is loaded as `loaded`: maximise 3x + 2y with x + y ≤ 4, x + 3y ≤ 6 and x ≤ 3. */
const SOLVES = {
  convexnet: `loaded.solveLp({ sense: "max", c: [3, 2], A: [[1, 1], [1, 3]], rowUpper: [4, 6], colUpper: [3, null] }).objective`,
  yalps: `loaded.solve({ direction: "maximize", objective: "c", constraints: { a: { max: 4 }, b: { max: 6 }, u: { max: 3 } },
    variables: { x: { c: 3, a: 1, b: 1, u: 1 }, y: { c: 2, a: 1, b: 3 } } }).result`,
  highs: `(await (loaded.default ?? loaded)()).solve("Maximize 3 x + 2 y\\nSubject To\\n x + y <= 4\\n x + 3 y <= 6\\nBounds\\n x <= 3\\nEnd").ObjectiveValue`,
};

/** Inside the checkout, where "convexnet" is the built package. */
function writeProgram(name: keyof typeof SOLVES, way: "import" | "require"): string {
  const path = `out/bench/first-${name}.${way === "import" ? "mjs" : "cjs"}`;
  const text = `(async (start) => {
    const loaded = await ${way}("${name}");
    const objective = ${SOLVES[name]};
    const ms = performance.now() - start;
    console.log(JSON.stringify({ objective, ms }));
  })(performance.now());`;
  mkdirSync("out/bench", { recursive: true });
  writeFileSync(path, text);
  return path;
}

function medianMs(path: string): number {
  const times = Array.from({ length: RUNS }, (): number => {
    const { objective, ms } = JSON.parse(execFileSync(process.execPath, [path], { encoding: "utf8" }));
    if (Math.abs(objective - OPTIMUM) > 1e-9) throw new Error(`${path} gives ${objective}; expected ${OPTIMUM}`);
    return ms;
  });
  return median(times);
}

export default async function* (): AsyncIterable<Row> {
  for (const way of ["import", "require"] as const) {
    const [ours, theirs, highs] = (["convexnet", "yalps", "highs"] as const).map((name) =>
      medianMs(writeProgram(name, way)),
    );
    const note = `highs: ${highs.toFixed(0)} ms`;
    yield { feature: "import and first solve", input: way, ours, peer: "yalps", theirs, ratio: theirs / ours, note };
  }
}
