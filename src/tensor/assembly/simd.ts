// Callers address the heap by the index of a float64; kernels turn indices into byte pointers with `bytes`.

/** A byte pointer to this thread's own `SCRATCH_SIZE` entries. */
export let scratch: usize = 0;

export function setScratch(index: i32): void {
  scratch = bytes(index);
}

export function bytes(index: i32): usize {
  return (index as usize) << 3;
}

/** a·b + c, fused where the host has relaxed SIMD. */
export function multiplyAdd(a: v128, b: v128, c: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return f64x2.relaxed_madd(a, b, c);
  return f64x2.add(f64x2.mul(a, b), c);
}

/** Stores both lanes, or only the first if `remaining` is 1. Loads need no such care: the heap ends in padding. */
export function storeLanes(pointer: usize, value: v128, remaining: i32): void {
  if (remaining > 1) v128.store(pointer, value);
  else v128.store64_lane(pointer, value, 0);
}

export function sumLanes(value: v128): f64 {
  return f64x2.extract_lane(value, 0) + f64x2.extract_lane(value, 1);
}

/** A whole number plus this has the number in its lowest bits, which is quicker than a checked conversion. */
const TWO_TO_52 = 4503599627370496.0;

/** The whole number that is stored as a float64 at a byte pointer. */
export function indexAt(pointer: usize): i32 {
  return reinterpret<i64>(load<f64>(pointer) + TWO_TO_52) as i32;
}
