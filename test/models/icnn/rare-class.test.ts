import { IcnnClassifier } from "convexnet";
import { Random } from "../../../src/common/random.js";

test("a class of 6 rows in 2,000, at the edge of bounded columns, is predicted", () => {
  const random = new Random(5);
  const X = Array.from({ length: 2000 }, () => Array.from({ length: 5 }, () => random.uniform()));
  const threshold = X.map(([a]) => a).sort((a, b) => b - a)[6];
  const labels = X.map(([a]) => Number(a > threshold));
  const predicted = new IcnnClassifier({ hidden: [64, 64] }).fit(X, labels).predict(X);
  const claims = (truth) => predicted.filter((label, i) => label === 1 && labels[i] === truth).length;
  expect(claims(1)).toBeGreaterThanOrEqual(4);
  expect(claims(0)).toBeLessThanOrEqual(2);
});
