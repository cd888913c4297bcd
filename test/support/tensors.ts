import { configure, randn, reshape, slice, transpose } from "convexnet";

export const flat = (x) => [x.toArray()].flat(Number.POSITIVE_INFINITY);

export function expectClose(actual, expected, tolerance = 1e-12) {
  expect(actual.length).toBe(expected.length);
  const bad = expected.findIndex((value, i) => !(Math.abs(actual[i] - value) <= tolerance * (1 + Math.abs(value))));
  if (bad >= 0) throw new Error(`entry ${bad} is ${actual[bad]}; expected ${expected[bad]}`);
}

/** Runs the tests that `define` declares once on each back end. */
export function onEachBackend(define) {
  describe.each(["simd", "js"])("%s", (backend) => {
    beforeAll(() => configure({ backend }));
    afterAll(() => configure({ backend: "simd" }));
    define();
  });
}

/** Random tensors of a given shape, in each kind of layout. */
export const LAYOUTS = {
  rowMajor: (shape, seed) => randn(shape, { seed }),
  transposed: (shape, seed) => transpose(randn(shape.toReversed(), { seed })),
  window: (shape, seed) =>
    slice(
      randn(
        shape.map((n) => n + 3),
        { seed },
      ),
      shape.map(() => 1),
      shape.map((n) => n + 1),
    ),
  spaced: (shape, seed) => {
    const wide = randn([...shape, 2], { seed });
    return Object.assign(reshape(wide, wide.shape), { shape, stride: wide.stride.slice(0, -1), size: wide.size / 2 });
  },
};
