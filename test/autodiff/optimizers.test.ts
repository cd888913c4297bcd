import { adaGrad, adam, randn, sgd, tensor, transpose, zeros } from "convexnet";
import { expectClose, flat, onEachBackend } from "../support/tensors.js";

const learningRate = 0.1;
const weightDecay = 0.01;

/** Each optimiser, and its published rule for one entry: the direction of step `t`, given a state of its own. */
const RULES = {
  sgd: [
    (parameters) => sgd(parameters, { learningRate, weightDecay, momentum: 0.5 }),
    (g, state) => {
      state.mean = 0.5 * state.mean + g;
      return state.mean;
    },
  ],
  adaGrad: [
    (parameters) => adaGrad(parameters, { learningRate, weightDecay }),
    (g, state) => {
      state.squares += g * g;
      return g / (Math.sqrt(state.squares) + 1e-10);
    },
  ],
  adam: [
    (parameters) => adam(parameters, { learningRate, weightDecay, epsilon: 1e-3 }),
    (g, state, t) => {
      state.mean = 0.9 * state.mean + 0.1 * g;
      state.squares = 0.999 * state.squares + 0.001 * g * g;
      return state.mean / (1 - 0.9 ** t) / (Math.sqrt(state.squares / (1 - 0.999 ** t)) + 1e-3);
    },
  ],
};

onEachBackend(() => {
  test.each(Object.keys(RULES))("%s follows its published rule, on a view too", (name) => {
    const [make, direction] = RULES[name];
    for (const weights of [randn([71, 59]), transpose(randn([3, 5]))]) {
      const optimizer = make({ layers: [weights] });
      let expected = flat(weights);
      const states = expected.map(() => ({ mean: 0, squares: 0 }));
      for (let t = 1; t <= 4; t++) {
        const gradient = randn(weights.shape, { seed: t });
        optimizer.step({ layers: [gradient] });
        expected = expected.map(
          (w, i) => w - learningRate * direction(gradient.data[i] + weightDecay * w, states[i], t),
        );
      }
      expectClose(flat(weights), expected);
    }
  });
});

test("a tensor that stands twice gets one step along the sum of its gradients", () => {
  const w = tensor([0]);
  sgd([w, w], { learningRate: 1 }).step([tensor([1]), tensor([2])]);
  expect(w.toArray()).toEqual([-3]);
});

test("the learning rate may change between steps", () => {
  const w = tensor([0]);
  const optimizer = sgd(w, { learningRate: 1 });
  optimizer.learningRate = 0.25;
  optimizer.step(tensor([1]));
  expect(w.toArray()).toEqual([-0.25]);
});

test("a bad gradient is named, and no parameter changes", () => {
  const parameters = { a: zeros([2]), b: zeros([2]) };
  const optimizer = adam(parameters);
  const [good, bad] = [tensor([1, 1]), tensor([1, 1])];
  bad.data[1] = NaN;
  expect(() => optimizer.step({ a: good, b: bad })).toThrow("gradients.b[1] is NaN");
  expect(() => optimizer.step({ a: good, b: zeros([3]) })).toThrow("expected shape [2]");
  expect(() => optimizer.step({ a: good })).toThrow("gradients.b is undefined");
  expect(parameters.a.toArray()).toEqual([0, 0]);
  expect(() => adam(parameters, { learnigRate: 1 })).toThrow("options.learnigRate is not a known option");
});
