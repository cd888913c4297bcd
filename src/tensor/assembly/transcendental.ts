// exp, log and their relatives on two lanes, to a few units in the last place.
import { multiplyAdd } from "./simd";

// Constants come from memory: an engine rebuilds a vector literal from integer registers at each use.
const ONE = 0;
const HALF = 1;
const LOG2_E = 2;
/** ln 2 in two parts. The first has 32 trailing zero bits, so its product with an exponent is exact. */
const LN2_HIGH = 3;
const LN2_LOW = 4;
/** Adding 2⁵² + 1023 to a whole number leaves its biased exponent in the low bits. */
const EXPONENT_SHIFT = 5;
const EXP_MIN = 6;
const EXP_MAX = 7;
const SQRT_HALF = 8;
const TWO_TO_54 = 9;
const SMALLEST_NORMAL = 10;
const FIFTY_FOUR = 11;
const TANH_MAX = 12;
const CONSTANTS = memory.data<f64>([
  1,
  0.5,
  Math.LOG2E,
  0.6931467056274414,
  4.7493250390316726e-7,
  4503599627371519,
  -746,
  710,
  Math.SQRT1_2,
  18014398509481984.0,
  2.2250738585072014e-308,
  54,
  20,
]);
/** (eʳ − 1 − r) / r² = Σ rⁿ / (n + 2)! */
const EXP_SERIES = memory.data<f64>([
  1 / 2,
  1 / 6,
  1 / 24,
  1 / 120,
  1 / 720,
  1 / 5040,
  1 / 40320,
  1 / 362880,
  1 / 3628800,
  1 / 39916800,
  1 / 479001600,
  1 / 6227020800,
]);
/** (2·atanh(s) − 2s) / s³ = Σ 2·s²ⁿ / (2n + 3) */
const LOG_SERIES = memory.data<f64>([2 / 3, 2 / 5, 2 / 7, 2 / 9, 2 / 11, 2 / 13, 2 / 15, 2 / 17, 2 / 19, 2 / 21]);

function entry(table: usize, index: i32): v128 {
  return v128.load64_splat(table + (index << 3));
}

function constant(index: i32): v128 {
  return entry(CONSTANTS, index);
}

export function one(): v128 {
  return constant(ONE);
}

export function half(): v128 {
  return constant(HALF);
}

/** c[first] + c[first + 1]·x */
function linearTerms(series: usize, first: i32, x: v128): v128 {
  return multiplyAdd(entry(series, first + 1), x, entry(series, first));
}

/** Four terms from `first` on. Estrin's scheme keeps the chain of dependent steps short. */
function cubicTerms(series: usize, first: i32, x: v128, x2: v128): v128 {
  return multiplyAdd(linearTerms(series, first + 2, x), x2, linearTerms(series, first, x));
}

/** 2ᵏ for a whole k from −1022 to 1023. */
function powerOfTwo(k: v128): v128 {
  return i64x2.shl(f64x2.add(k, constant(EXPONENT_SHIFT)), 52);
}

function nearestExponent(x: v128): v128 {
  return f64x2.nearest(f64x2.mul(x, constant(LOG2_E)));
}

/** eʳ − 1 for r = x − k·ln 2, where |r| ≤ ½·ln 2. */
function reducedExpm1(x: v128, k: v128): v128 {
  const r = f64x2.sub(f64x2.sub(x, f64x2.mul(k, constant(LN2_HIGH))), f64x2.mul(k, constant(LN2_LOW)));
  const r2 = f64x2.mul(r, r);
  const r4 = f64x2.mul(r2, r2);
  const upper = multiplyAdd(cubicTerms(EXP_SERIES, 8, r, r2), r4, cubicTerms(EXP_SERIES, 4, r, r2));
  return multiplyAdd(multiplyAdd(upper, r4, cubicTerms(EXP_SERIES, 0, r, r2)), r2, r);
}

export function exp(argument: v128): v128 {
  // In this order of operands pmin and pmax keep a NaN.
  const x = f64x2.pmin(f64x2.pmax(argument, constant(EXP_MIN)), constant(EXP_MAX));
  const k = nearestExponent(x);
  // Two factors reach the subnormal numbers and infinity, which one power of two cannot.
  const part = f64x2.floor(f64x2.mul(k, half()));
  const fraction = f64x2.add(inline.always(reducedExpm1(x, k)), one());
  return f64x2.mul(f64x2.mul(fraction, powerOfTwo(part)), powerOfTwo(f64x2.sub(k, part)));
}

/** k·ln 2 + log(1 + f), by log(1 + f) = 2·atanh(s) for s = f / (2 + f), where 0.67 ≤ 1 + f ≤ √2. */
function reducedLog(f: v128, k: v128): v128 {
  const s = f64x2.div(f, f64x2.add(f, f64x2.add(one(), one())));
  const z = f64x2.mul(s, s);
  const z2 = f64x2.mul(z, z);
  const z4 = f64x2.mul(z2, z2);
  const upper = multiplyAdd(linearTerms(LOG_SERIES, 8, z), z4, cubicTerms(LOG_SERIES, 4, z, z2));
  const series = f64x2.mul(multiplyAdd(upper, z4, cubicTerms(LOG_SERIES, 0, z, z2)), z);
  // 2s = f − s·f, so the leading term f carries no rounding error.
  const small = multiplyAdd(k, constant(LN2_LOW), f64x2.mul(s, f64x2.sub(series, f)));
  return multiplyAdd(k, constant(LN2_HIGH), f64x2.add(f, small));
}

/** log(x) − shift·ln 2 for a positive, normal x. */
function logOfNormal(x: v128, shift: v128): v128 {
  // On the bits, this moves the point where the exponent steps from 1 to √½.
  const biased = i64x2.shr_u(i64x2.add(x, i64x2.sub(one(), constant(SQRT_HALF))), 52);
  const mantissa = i64x2.add(i64x2.sub(x, i64x2.shl(biased, 52)), one());
  const twoTo52 = i64x2.shl(i64x2.shr_u(constant(EXPONENT_SHIFT), 52), 52);
  const k = f64x2.sub(v128.or(biased, twoTo52), constant(EXPONENT_SHIFT));
  return inline.always(reducedLog(f64x2.sub(mantissa, one()), f64x2.sub(k, shift)));
}

export function log(x: v128): v128 {
  const zero = f64x2.splat(0);
  const isBounded = f64x2.eq(f64x2.sub(x, x), zero);
  const isNormal = f64x2.ge(x, constant(SMALLEST_NORMAL));
  if (i64x2.all_true(v128.and(isBounded, isNormal))) return inline.always(logOfNormal(x, zero));

  const scaled = v128.bitselect(x, f64x2.mul(x, constant(TWO_TO_54)), isNormal);
  const ordinary = logOfNormal(scaled, v128.andnot(constant(FIFTY_FOUR), isNormal));
  // √x − 1/|x| is −∞ at 0, ∞ at ∞, and NaN below 0.
  const special = f64x2.sub(f64x2.sqrt(x), f64x2.div(one(), f64x2.abs(x)));
  return v128.bitselect(ordinary, special, v128.and(isBounded, f64x2.gt(x, zero)));
}

/** max(x, 0) + log(1 + t) for t = exp(−|x|). For a large t, 1 + t = 2·(1 + (t − 1) / 2). */
export function softplus(x: v128): v128 {
  const t = inline.always(exp(f64x2.neg(f64x2.abs(x))));
  const isLarge = f64x2.gt(t, f64x2.mul(constant(SQRT_HALF), half()));
  const f = v128.bitselect(f64x2.mul(f64x2.sub(t, one()), half()), t, isLarge);
  return f64x2.add(f64x2.pmax(x, f64x2.splat(0)), inline.always(reducedLog(f, v128.and(one(), isLarge))));
}

export function sigmoid(x: v128): v128 {
  const t = inline.always(exp(f64x2.neg(f64x2.abs(x))));
  return f64x2.div(v128.bitselect(one(), t, f64x2.ge(x, f64x2.splat(0))), f64x2.add(one(), t));
}

/** u / (u + 2) for u = exp(2|x|) − 1, with the sign of x. */
export function tanh(x: v128): v128 {
  const size = f64x2.abs(x);
  const clamped = f64x2.pmin(size, constant(TANH_MAX));
  const twice = f64x2.add(clamped, clamped);
  const k = nearestExponent(twice);
  const scale = powerOfTwo(k);
  const u = multiplyAdd(inline.always(reducedExpm1(twice, k)), scale, f64x2.sub(scale, one()));
  return v128.or(f64x2.div(u, f64x2.add(u, f64x2.add(one(), one()))), v128.xor(x, size));
}
