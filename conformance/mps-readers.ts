/**
 * Checks that Clp, GLPK and lp_solve find our optimum in the files that `formatMps` writes. It needs the programs clp,
 * glpsol and lp_solve, which Debian has in coinor-clp, glpk-utils and lp-solve.
 */
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatMps, type LinearProgram, solveLp } from "convexnet";
import { awkwardProgram, disguised } from "./lp-families.js";

/** A program, its optimum, and its optimum without the integers. */
interface Trial {
  name: string;
  program: LinearProgram;
  optimum: number;
  relaxed: number;
}

interface Reader {
  /** The objective that it finds, as text. */
  solve(file: string, isFixed: boolean, isMaximum: boolean): string | undefined;
  /** What it should find, by its own conventions. */
  expected(trial: Trial): number;
}

function run(command: string, ...args: string[]): string {
  const { stdout, error } = spawnSync(command, args, { encoding: "utf8", timeout: 20_000 });
  if (error) throw error;
  return stdout;
}

/** A copy of `file` for a reader that refuses OBJSENSE. */
function withoutSense(file: string): string {
  writeFileSync(`${file}.copy`, readFileSync(file, "utf8").replace("OBJSENSE\n  MAX\n", ""));
  return `${file}.copy`;
}

const withOtherSign = ({ program, optimum }: Trial) => optimum - 2 * (program.offset ?? 0);

const READERS: Record<string, Reader> = {
  Clp: {
    solve: (file, _, isMaximum) =>
      /Optimal objective (\S+)/.exec(run("clp", file, isMaximum ? "-maximize" : "-minimize", "-solve"))?.[1],
    expected: ({ relaxed }) => relaxed,
  },
  GLPK: {
    solve(file, isFixed, isMaximum) {
      const report = `${file}.txt`;
      writeFileSync(report, "");
      run("glpsol", isFixed ? "--mps" : "--freemps", withoutSense(file), isMaximum ? "--max" : "--min", "-o", report);
      return /OPTIMAL\s+Objective: .*= (\S+)/.exec(readFileSync(report, "utf8"))?.[1];
    },
    expected: withOtherSign,
  },
  lp_solve: {
    solve(file, isFixed, isMaximum) {
      const input = isFixed ? ["-mps", withoutSense(file), isMaximum ? "-max" : "-min"] : ["-fmps", file];
      return /objective function: (\S+)/.exec(run("lp_solve", ...input))?.[1];
    },
    expected: withOtherSign,
  },
};

function* trials(): Iterable<Trial> {
  const continuous = (name: string, program: LinearProgram): Trial => {
    const { objective } = solveLp(program);
    return { name, program, optimum: objective, relaxed: objective };
  };
  for (let seed = 0; seed < 24; seed++) {
    const program = awkwardProgram(3 + seed, 4 + seed, seed);
    const names = (stem: string) => Array.from(program.c, (_, j) => `${stem}${j}`);
    const variants = [
      program,
      { ...disguised(program, 1, seed), name: "every digit" },
      { ...program, name: "long", colNames: names("a_rather_long_name_") },
      { ...program, name: "spaces", colNames: names("x ") },
    ];
    yield continuous(`awkward program ${seed}`, variants[seed % 4]);
  }
  // Each integer column has bounds of another kind, and a row that holds it at a half.
  const A = [0, 1, 2, 3, 4].map((i) => [0, 1, 2, 3, 4].map((j) => +(i === j)));
  const program = {
    c: [-1, -1, 1, 1, -1],
    A,
    rowLower: [null, null, -3.5, -4.5, null],
    rowUpper: [5.5, 7.5, null, null, 0.5],
    colLower: [0, 2, null, null, 0],
    colUpper: [null, null, null, 6, 1],
    integers: [0, 1, 2, 3, 4],
  };
  yield { name: "integer bounds", program, optimum: -19, relaxed: -21.5 };
}

const folder = mkdtempSync(join(tmpdir(), "mps-readers-"));
const faults: string[] = [];
const all = [...trials()];
try {
  for (const trial of all) {
    const file = join(folder, "program.mps");
    const text = formatMps(trial.program);
    writeFileSync(file, text);
    for (const [name, reader] of Object.entries(READERS)) {
      const found = reader.solve(file, !/^NAME.* FREE\n/.test(text), trial.program.sense === "max");
      const expected = reader.expected(trial);
      if (Math.abs(Number(found) - expected) <= 1e-6 * (1 + Math.abs(expected))) continue;
      faults.push(`${trial.name}: ${name} finds ${found ?? "no optimum"}; expected ${expected}`);
    }
  }
} finally {
  rmSync(folder, { recursive: true });
}
console.log(faults.join("\n") || `Clp, GLPK and lp_solve agree on all ${all.length} files`);
process.exitCode = faults.length > 0 ? 1 : 0;
