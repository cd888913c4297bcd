import { IcnnClassifier, loadModel, randn, saveModel } from "convexnet";
import { Random } from "../../../src/common/random.js";

const [HEIGHT, WIDTH] = [9, 10];

/** Noisy images of two channels, whose first has a short bar somewhere: across (0) or down (1). */
function bars(count, seed) {
  const random = new Random(seed);
  const labels = Array.from({ length: count }, (_, i) => i % 2);
  const X = labels.map((label) => {
    const image = Array.from(random.normals(2 * HEIGHT * WIDTH, 20), (noise) => 100 + noise);
    const corner = random.integer(HEIGHT - 3) * WIDTH + random.integer(WIDTH - 3);
    for (let k = 0; k < 4; k++) image[corner + k * (label ? WIDTH : 1)] += 200;
    return image;
  });
  return [X, labels];
}

const options = {
  image: [2, HEIGHT, WIDTH],
  convolutions: [
    { filters: 6, size: 3, padding: 1, pool: 2 },
    { filters: 6, size: 2, stride: 2, padding: 1, pool: 3 },
  ],
  hidden: [24],
  epochs: 8,
};
const [X, labels] = bars(100, 2);

describe.each(["xy", "y"])("convex in %s", (convexIn) => {
  let model;
  beforeAll(() => {
    model = new IcnnClassifier({ ...options, convexIn }).fit(...bars(300, 1));
  });

  test("it finds bars wherever they are, also after it has been saved", () => {
    expect(model.predict(X).filter((label, i) => label === labels[i]).length).toBeGreaterThanOrEqual(95);
    expect(loadModel(saveModel(model)).predictSoft(X).data).toEqual(model.predictSoft(X).data);
  });

  test("a prediction is the energy's minimiser", () => {
    for (const x of X.slice(0, 10)) {
      const energy = model.energy(x);
      expect(energy.value(model.predictSoft([x]))[0]).toBeCloseTo(energy.minimize({ domain: "simplex" }).lowerBound, 7);
    }
  });

  test("Jensen's inequality holds in the image and the label together exactly where it is promised", () => {
    const f = (x, y) => model.energy(x).value([y])[0];
    const middle = (a, b) => a.map((value, i) => (value + b[i]) / 2);
    const excesses = X.slice(1).map((x, i) => {
      // Pairs of real images, and pairs that leave the data far behind.
      const other = i % 2 ? X[i] : Array.from(randn([x.length], { seed: i }).data, (value) => 300 * value);
      const [y, z] = randn([2, 2], { seed: i }).toArray();
      return f(middle(x, other), middle(y, z)) - (f(x, y) + f(other, z)) / 2;
    });
    expect(Math.max(...excesses) <= 1e-9).toBe(convexIn === "xy");
  });
});

test("shapes that do not fit are refused, with the layer's number", () => {
  const withLayers = (...convolutions) => new IcnnClassifier({ image: [1, 8, 8], convolutions });
  expect(() => withLayers({ filters: 2, size: 3, pool: 2 }, { filters: 2, size: 4 })).toThrow(
    "convolutions[1], on an input of shape [2, 3, 3]",
  );
  expect(() => withLayers({ filters: 0, size: 3 })).toThrow("convolutions[0].filters is 0");
  expect(() => new IcnnClassifier({ convolutions: options.convolutions })).toThrow("options.image is missing");
  expect(() => new IcnnClassifier({ image: [8, 8] })).toThrow("[channels, height, width]");
  expect(() => withLayers().fit(X, labels)).toThrow("X[0] has 180 values; expected 64");
});
