import { Rule } from "./codes";
import { bytes, multiplyAdd, storeLanes } from "./simd";

/** Adding and taking away this number zeroes a decaying average before it turns subnormal, which is slow. */
const FLUSH = 1e-280;

function average(pointer: usize, keep: v128, news: v128, flush: v128, remaining: i32): v128 {
  const value = f64x2.sub(f64x2.add(multiplyAdd(keep, v128.load(pointer), news), flush), flush);
  storeLanes(pointer, value, remaining);
  return value;
}

export function update(
  rule: Rule,
  count: i32,
  weights: i32,
  gradient: i32,
  first: i32,
  second: i32,
  rate: f64,
  decay: f64,
  floor: f64,
  keepFirst: f64,
  keepSecond: f64,
  epsilon: f64,
): void {
  const step = f64x2.splat(-rate);
  const decays = f64x2.splat(decay);
  const floors = f64x2.splat(floor);
  const keepFirsts = f64x2.splat(keepFirst);
  const keepSeconds = f64x2.splat(keepSecond);
  const epsilons = f64x2.splat(epsilon);
  const flush = f64x2.splat(FLUSH);
  for (let i = 0; i < count; i += 2) {
    const remaining = count - i;
    const w = v128.load(bytes(weights + i));
    const g = multiplyAdd(decays, w, v128.load(bytes(gradient + i)));
    let direction = g;
    if (rule !== Rule.AdaGrad) direction = inline.always(average(bytes(first + i), keepFirsts, g, flush, remaining));
    if (rule !== Rule.Sgd) {
      const squares = inline.always(average(bytes(second + i), keepSeconds, f64x2.mul(g, g), flush, remaining));
      direction = f64x2.div(direction, f64x2.add(f64x2.sqrt(squares), epsilons));
    }
    storeLanes(bytes(weights + i), f64x2.pmax(multiplyAdd(step, direction, w), floors), remaining);
  }
}
