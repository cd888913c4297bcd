import { Budget } from "../../../src/common/budget.js";
import { Random } from "../../../src/common/random.js";
import { LpBuilder } from "../../../src/solvers/lp/builder.js";
import { AT_LOWER, BASIC } from "../../../src/solvers/lp/core/codes.js";
import { runSimplex } from "../../../src/solvers/lp/method/run-simplex.js";

test.each([
  ["dense", 460, 1],
  ["sparse", 400, 0.1],
])("a time limit ends the decomposition of a large %s basis", (_, size, density) => {
  const random = new Random(1);
  const builder = new LpBuilder();
  const columns = Array.from({ length: size }, () => builder.addColumn(-Infinity, Infinity));
  for (let i = 0; i < size; i++) {
    const chosen = columns.filter(() => random.uniform() < density);
    builder.addRow(chosen, random.normals(chosen.length), 1, 1);
  }
  const start = new Int32Array(2 * size).fill(BASIC).fill(AT_LOWER, size);
  const solve = (budget: Budget) => runSimplex(builder.build(), start, 1e-7, budget);
  expect(solve(new Budget()).status).toBe("optimal");
  const stopped = solve(new Budget({ timeLimitMs: 0 }));
  expect(stopped.status).toBe("timeLimit");
  expect(stopped.basis.subarray(0, size).filter((code) => code !== BASIC).length).toBeGreaterThan(size / 2);
});
