import { readBounds } from "../../src/tensor/bounds.js";

test.each([1, -1])("null and a size of 1e20 or more on the open side mean no bound (side %d)", (side) => {
  const none = side * Infinity;
  const bounds = readBounds([null, none, side * 1e20, side * 1e30, side * 9e19, -side * 9e19], "bounds", 6, none);
  expect([...bounds]).toEqual([none, none, none, none, side * 9e19, -side * 9e19]);
});

test.each([
  [NaN, Infinity],
  [-Infinity, Infinity],
  [-1e30, Infinity],
  [Infinity, -Infinity],
  [1e20, -Infinity],
])("%d is refused where %d is no bound", (bound, none) => {
  expect(() => readBounds([0, bound], "bounds", 2, none)).toThrow(`bounds[1] is ${bound}; expected a number`);
});
