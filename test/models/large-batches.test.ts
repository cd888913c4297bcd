import { matmul, mean, randn, square, tensor } from "convexnet";
import { Random } from "../../src/common/random.js";
import { runTask } from "../../src/common/task.js";
import { train } from "../../src/models/training/loop.js";

test("a batch that is worked through in pieces takes the step of the whole batch", () => {
  const X = randn([50, 3]).toArray();
  const stepsAt = (rowCost) => {
    const sizes = new Set();
    const losses = [];
    const loss = ({ w }, batch) => {
      sizes.add(batch.length);
      return mean(
        square(
          matmul(
            Array.from(batch, (row) => X[row]),
            w,
          ),
        ),
      );
    };
    const job = {
      rows: 50,
      batchSize: 50,
      epochs: 3,
      optimizer: "sgd",
      learningRate: 0.1,
      random: new Random(0),
      loss,
    };
    const task = train({ ...job, rowCost, parameters: { w: { initial: tensor([1, 2, 3]) } } });
    const { w } = runTask(task, (progress) => losses.push(progress.loss));
    return { sizes: [...sizes], numbers: [...w.data, ...losses] };
  };
  const [whole, pieces] = [stepsAt(1), stepsAt(1e9)];
  expect([whole.sizes, pieces.sizes]).toEqual([[50], [16, 2]]);
  expect(pieces.numbers).toEqual(whole.numbers.map((value) => expect.closeTo(value, 12)));
});
