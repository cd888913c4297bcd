import { runTask } from "../../src/common/task.js";
import { scaledRows, sparseAwareScaling, standardScaling } from "../../src/models/data/standardize.js";
import { columnStatistics } from "../../src/models/data/statistics.js";
import { readTable } from "../../src/tensor/arguments.js";

const tableOf = (column) =>
  readTable(
    column.map((value) => [value]),
    "X",
  );
const statisticsOf = (column) => runTask(columnStatistics(tableOf(column)));

test.each([
  [1, 0],
  [1e-200, 0],
  [1e200, 0],
  [1, 1e12],
])("standardises a column in units of %d at an offset of %d", (unit, offset) => {
  const column = [1, 3, 5, 7].map((value) => offset + unit * value);
  const scaled = scaledRows(tableOf(column), [3, 1], standardScaling(statisticsOf(column)));
  expect([...scaled.data]).toEqual([3, -1].map((value) => expect.closeTo(value / Math.sqrt(5), 10)));
});

test("a constant target is only centred", () => {
  const { center, scale } = standardScaling(statisticsOf(new Array(7).fill(0.1)));
  expect([center[0], scale[0]]).toEqual([0.1, 1]);
});

test("a sparse column is scaled by its rare entries, however rare, and a dense one by its deviation", () => {
  for (const [usual, rare, count] of [
    [0, 255, 1],
    [0, 255, 20],
    [255, 0, 1],
  ]) {
    const { scale } = sparseAwareScaling(statisticsOf(new Array(1000).fill(usual).fill(rare, 0, count)));
    expect(scale[0] / 255).toBeCloseTo(Math.sqrt((1 - count / 1000) / 2), 10);
  }
  expect(sparseAwareScaling(statisticsOf([1, 3, 5, 7])).scale[0]).toBeCloseTo(Math.sqrt(5), 12);
});
