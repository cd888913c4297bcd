import {
  awkwardMip,
  facilityLocation,
  independentSet,
  lotSizing,
  multipleKnapsack,
} from "../../../conformance/mip-families.js";
import { Budget } from "../../../src/common/budget.js";
import { runTask } from "../../../src/common/task.js";
import { readProgram } from "../../../src/solvers/lp/problem/read-program.js";
import { CutRounds } from "../../../src/solvers/mip/cuts/cut-rounds.js";
import { Goal } from "../../../src/solvers/mip/model/goal.js";
import { Implications } from "../../../src/solvers/mip/model/implications.js";
import { modelOf } from "../../../src/solvers/mip/model/model.js";
import { Relaxation } from "../../../src/solvers/mip/model/relaxation.js";
import { everyChoice } from "./enumerate.js";

/** Every cut that enters the relaxation in the rounds at the root, with no presolve and no incumbent. */
function cutsOf(program) {
  const model = modelOf(readProgram(program), program.integers, 0);
  const relaxation = new Relaxation(model, new Goal(model, { tolerance: 1e-4, budget: new Budget() }), (x) => x);
  const addRow = jest.spyOn(relaxation.lp, "addRow");
  const cuts: { indices: number[]; values: number[]; upper: number }[] = [];
  let rounds: CutRounds | undefined;
  while (runTask(relaxation.solve()) === "optimal") {
    rounds ??= new CutRounds(
      relaxation,
      new Implications(relaxation.domain, Infinity),
      { rounds: 50, patience: 3, allowsDense: true },
      relaxation.lp.objective,
    );
    if (!runTask(rounds.addCuts())) break;
    const { starts, indices, values, upper, count } = relaxation.lp.matrix;
    for (let i = count - addRow.mock.calls.length; i < count; i++) {
      const part = (list) => [...list.subarray(starts[i], starts[i + 1])];
      cuts.push({ indices: part(indices), values: part(values), upper: upper[i] });
    }
    addRow.mockClear();
  }
  return cuts;
}

test.each([
  ["awkward", 150, (seed) => awkwardMip(3 + (seed % 4), 5, seed % 4, seed)],
  ["knapsack", 8, (seed) => multipleKnapsack(2, 8, seed)],
  ["independent set", 8, (seed) => independentSet(8, 0.6, seed)],
  ["facility location", 15, (seed) => facilityLocation(5, 4, seed, seed % 3 ? undefined : 1e6)],
  ["lot sizing", 15, (seed) => lotSizing(2, 3, seed, seed % 3 ? undefined : 1e6)],
])("no cut removes the best point of any choice of the integers: %s", (_, count, family) => {
  let seen = 0;
  for (let seed = 0; seed < count; seed++) {
    const program = family(seed);
    const cuts = cutsOf(program);
    seen += cuts.length;
    const points = cuts.length > 0 ? [...everyChoice(program)].filter(({ status }) => status === "optimal") : [];
    const removed = points.filter(({ x }) =>
      cuts.some(({ indices, values, upper }) => {
        const terms = indices.map((j, k) => values[k] * x[j]);
        return terms.reduce((sum, term) => sum + term) > upper + 1e-7 * Math.max(...values.map(Math.abs));
      }),
    );
    expect([seed, ...removed.map(({ x }) => x)]).toEqual([seed]);
  }
  expect(seen).toBeGreaterThan(count);
});
