import { square, sub, sum, tensor, zeros } from "convexnet";
import { Random } from "../../src/common/random.js";
import { runTask } from "../../src/common/task.js";
import { train, warmUpThenDecay } from "../../src/models/training/loop.js";

/** Minimises ‖w − (2, −3)‖², unless `job` says otherwise. */
function run(parameter, job = {}, onProgress = undefined) {
  const task = train({
    parameters: { w: { initial: zeros([2]), ...parameter } },
    rows: 1,
    epochs: 200,
    batchSize: 1,
    optimizer: "sgd",
    learningRate: 0.1,
    random: new Random(0),
    loss: ({ w }) => sum(square(sub(w, [2, -3]))),
    ...job,
  });
  return runTask(task, onProgress).w.toArray();
}

test.each([
  ["the minimum", {}, [2, -3]],
  ["the projection onto a floor", { floor: 0 }, [2, 0]],
  ["the projection onto a floor for each entry", { floor: tensor([2.5, -9]) }, [2.5, -3]],
  ["the minimum with a lasso", { lasso: Float64Array.of(2, 1) }, [1, -2.5]],
  ["the minimum with weight decay", { decay: 2 }, [1, -1.5]],
])("reaches %s", (_, parameter, expected) => {
  expect(run(parameter)).toEqual(expected.map((value) => expect.closeTo(value, 10)));
});

test("a step is the gradient times the learning rate, the parameter's rate and the schedule", () => {
  const initial = zeros([2]);
  expect(run({ initial, rate: 3 }, { epochs: 1, schedule: (fraction) => fraction })).toEqual(
    [0.6, -0.9].map((value) => expect.closeTo(value, 12)),
  );
  expect(initial.toArray()).toEqual([0, 0]);
  expect([0, 0.05, 1].map(warmUpThenDecay)).toEqual([0, 1, 0]);
});

test("each epoch sees every row once, in a new order and in batches of nearly equal size", () => {
  const batches = [];
  const loss = ({ w }, batch) => batches.push([...batch]) && sum(w);
  run({}, { rows: 21, batchSize: 10, epochs: 2, loss });
  expect(batches.slice(0, 6).map((batch) => batch.length)).toEqual([7, 7, 7, 7, 7, 7]);
  const epochs = [batches.slice(0, 3).flat(), batches.slice(3, 6).flat()];
  for (const rows of epochs) expect(rows.toSorted((a, b) => a - b)).toEqual([...Array(21).keys()]);
  expect(epochs[0]).not.toEqual(epochs[1]);
});

test("validates twenty times, the last time on the final weights", () => {
  const scores = [];
  function* validate({ w }) {
    yield;
    return w.get(0);
  }
  const [last] = run({}, { validate }, ({ validation }) => validation !== undefined && scores.push(validation));
  expect(scores).toHaveLength(20);
  expect(scores.at(-1)).toBe(last);
});

test("shouldStop ends the run with the weights that it saw", () => {
  const seen = [];
  function* shouldStop({ w }, fraction) {
    yield;
    seen.push(w.toArray());
    return fraction >= 0.02;
  }
  expect([run({}, { shouldStop }), seen.length]).toEqual([seen.at(-1), 4]);
});

test("divergence throws, even if it comes in the last step or the schedule would hide it", () => {
  expect(() => run({}, { learningRate: 2 })).toThrow(/diverged \(the loss reached .*below 2, or optimizer: "adam"/);
  expect(() => run({}, { learningRate: 1e308, epochs: 1 })).toThrow("training diverged");
  expect(() => run({}, { learningRate: 1e6, epochs: 1 })).toThrow("training diverged");
  expect(() => run({}, { learningRate: 1.5, schedule: warmUpThenDecay })).toThrow("training diverged");
});
