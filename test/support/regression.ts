import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readJson } from "../../conformance/case.js";
import { dot } from "../../conformance/proximal-answer.js";
import { Random } from "../../src/common/random.js";

/** Synthetic problems whose optima Clarabel found, as [name, content]. */
export function references(set) {
  const folder = join(__dirname, "../fixtures", set);
  return readdirSync(folder).map((file) => [file, readJson(folder, file)]);
}

export function normalRows(random, rows, columns) {
  return Array.from({ length: rows }, () => Array.from(random.normals(columns)));
}

/** Normal rows, with noisy targets from a small ReLU network. */
export function regressionData(seed, rows, columns, loss, noise = 0.3) {
  const random = new Random(seed);
  const X = normalRows(random, rows, columns);
  const U = normalRows(random, 3, columns);
  const values = X.map(
    (x) =>
      dot(
        [1, -1, 1],
        U.map((u) => Math.max(0, dot(u, x))),
      ) -
      0.4 +
      noise * random.normal(),
  );
  return { X, y: loss === "logistic" ? values.map((value) => Number(value > 0)) : values, loss, random };
}

/** The output of what `toNetwork` returns. */
export function networkOutput({ U, bias, alpha }, x) {
  return dot(
    alpha,
    U.toArray().map((u, j) => Math.max(0, dot(u, x) + bias[j])),
  );
}

export function rootMeanSquare(a, b) {
  return Math.sqrt(Array.from(a).reduce((sum, value, i) => sum + (value - b[i]) ** 2, 0) / a.length);
}
