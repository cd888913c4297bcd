/**
 * `npm run bench:glmnet -- Rscript [data folder]` times paths of 100 penalties beside glmnet, on one thread. `Rscript`
 * must have the package glmnet. Both get the same columns and penalties, and fit an intercept. Our paths are proven to
 * 1e-6; glmnet runs at its default tolerance, which proves nothing.
 */
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { configure, solveGroupLassoPath } from "convexnet";
import type { LassoCase, SparseRows } from "../conformance/lasso-families.js";
import { timeAll, timeOnce } from "./harness.js";
import { lassoCases } from "./lasso-cases.js";

/** As peers/glmnet.R reads it. */
function encode({ X, y, loss }: LassoCase<number[][] | SparseRows>, betas: number[]): Buffer {
  const sizes = Array.isArray(X) ? [X.length, X[0].length, -1] : [...X.shape, X.values.length];
  const matrix: ArrayLike<number>[] = Array.isArray(X) ? X : [X.starts, X.indices, X.values];
  const parts = [[...sizes, +(loss === "logistic"), betas.length], betas, y, ...matrix];
  return Buffer.concat(parts.map((part) => Buffer.from(Float64Array.from(part).buffer)));
}

async function main(rscript = "Rscript", dataFolder = "../shared/data"): Promise<void> {
  configure({ threads: 1 });
  const folder = mkdtempSync(join(tmpdir(), "glmnet-"));
  const rows: Record<string, Record<string, number>> = {};
  const ratios: number[] = [];
  try {
    for (const [name, make] of Object.entries(lassoCases(dataFolder))) {
      const problem = make();
      const solve = () => solveGroupLassoPath({ ...problem, intercept: true });
      const first = await timeOnce(solve);
      const [{ result: path, ms }] = await timeAll([solve]);
      if (path.some(({ status }) => status !== "optimal")) throw new Error(`${name}: the path is not proven`);

      const file = join(folder, "problem");
      writeFileSync(
        file,
        encode(
          problem,
          path.map(({ beta }) => beta),
        ),
      );
      const env = { ...process.env, OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1" };
      const output = execFileSync(rscript, [join(__dirname, "peers/glmnet.R"), file], { encoding: "utf8", env });
      const [theirs, ...objectives] = output.trim().split(/\s+/).map(Number);
      if (objectives.some((value, k) => value < path[k].lowerBound * (1 - 1e-12))) {
        throw new Error(`${name}: glmnet is below our bound`);
      }
      const excess = Math.max(...objectives.map((value, k) => value / path[k].objective - 1));
      ratios.push(theirs / ms);
      const figures = {
        "first call, ms": first.ms,
        "repeated, ms": ms,
        "glmnet, ms": theirs,
        ratio: theirs / ms,
        "glmnet's worst excess": excess,
      };
      rows[name] = Object.fromEntries(Object.entries(figures).map(([key, value]) => [key, +value.toPrecision(3)]));
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  console.table(rows);
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  console.log(`geometric mean of the ratios: ${mean.toFixed(2)}`);
}

main(...process.argv.slice(2));
