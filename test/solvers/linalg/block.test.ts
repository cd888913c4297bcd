import { Random } from "../../../src/common/random.js";
import { Block } from "../../../src/solvers/linalg/block.js";
import { Workspace } from "../../../src/tensor/memory/arena.js";
import { dot, listOf } from "../../support/networks.js";
import { expectClose, onEachBackend } from "../../support/tensors.js";

onEachBackend(() => {
  test.each([
    [1, 1],
    [3, 2],
    [5, 7],
    [9, 12],
    [1030, 5],
  ])("the row kernels follow their formulas at %i×%i", (m, n) => {
    const workspace = new Workspace();
    const block = new Block(workspace, { matrix: m * n, x: n, weights: n, out: n, factors: m, norms: m });
    const random = new Random(m);
    for (const vector of Object.values(block.vectors)) vector.set(random.normals(vector.length));
    const { matrix, x, weights, out, factors, norms } = block.vectors;
    for (let i = 1; i < m; i += 3) factors[i] = 0;
    const rows = listOf(m, (i) => Array.from(matrix.subarray(i * n, (i + 1) * n)));

    const combined = listOf(
      n,
      (j) =>
        out[j] +
        3 * x[j] +
        dot(
          factors,
          rows.map((row) => row[j]),
        ),
    );
    block.combineRows(out, matrix, factors);
    block.addScaled(out, 3, x);
    expectClose(out, combined);

    block.dotRows(norms, matrix, x, factors);
    expectClose(
      norms,
      rows.map((row, i) => (factors[i] === 0 ? 0 : dot(row, x))),
    );

    const updated = rows.map((row, i) => row.map((entry, j) => entry + factors[i] * x[j]));
    const weighted = updated.map((row) => row.map((entry, j) => entry * weights[j]));
    block.addToRows(matrix, factors, x, weights, norms);
    expectClose(matrix, updated.flat());
    expectClose(
      norms,
      weighted.map((row, i) => (factors[i] === 0 ? 0 : dot(row, row))),
    );
    workspace.release();
  });

  test("listCrossings lists what reaches its slack, within its range only", () => {
    const workspace = new Workspace();
    const block = new Block(workspace, { x: 7, slackUp: 7, slackDown: 7, list: 7 });
    const { x, slackUp, slackDown, list } = block.vectors;
    x.set([9, 1, -1, 0.5, -2, 0, 9]);
    slackUp.set([0, 2, 0, 2, 1, 1, 0]);
    slackDown.set([0, 0, 3, Infinity, 3, 1, 0]);
    const count = block.listCrossings(1, 6, 2, x, block.vectors);
    expect(Array.from(list.subarray(0, count))).toEqual([1, 4]);
    workspace.release();
  });
});
