import { Op } from "./codes";
import { bytes, scratch, storeLanes, sumLanes } from "./simd";
import { exp, half, log, one, sigmoid, softplus, tanh } from "./transcendental";

function apply(op: Op, a: v128, b: v128): v128 {
  const zero = f64x2.splat(0);
  if (op === Op.Add) return f64x2.add(a, b);
  if (op === Op.Sub) return f64x2.sub(a, b);
  if (op === Op.Mul) return f64x2.mul(a, b);
  if (op === Op.Div) return f64x2.div(a, b);
  if (op === Op.Maximum) return f64x2.max(a, b);
  if (op === Op.Step) return v128.or(v128.and(one(), f64x2.gt(a, b)), v128.and(half(), f64x2.eq(a, b)));
  if (op === Op.Gate) return v128.and(a, f64x2.gt(b, zero));
  if (op === Op.Neg) return f64x2.neg(a);
  if (op === Op.Abs) return f64x2.abs(a);
  if (op === Op.Sign) return f64x2.sub(v128.and(one(), f64x2.gt(a, zero)), v128.and(one(), f64x2.lt(a, zero)));
  if (op === Op.Square) return f64x2.mul(a, a);
  if (op === Op.Sqrt) return f64x2.sqrt(a);
  if (op === Op.Relu) return v128.andnot(a, f64x2.le(a, zero));
  if (op === Op.Exp) return inline.always(exp(a));
  if (op === Op.Log) return inline.always(log(a));
  if (op === Op.Softplus) return inline.always(softplus(a));
  if (op === Op.Sigmoid) return inline.always(sigmoid(a));
  return inline.always(tanh(a));
}

/** One row. An operand's step is 1, or 0 if it points at a spare line that is filled with its one value. */
function loop(op: Op, count: i32, out: usize, a: usize, aStep: usize, b: usize, bStep: usize): void {
  // Only the quick operations repay unrolling.
  for (; op < Op.Exp && count >= 8; count -= 8) {
    v128.store(out, inline.always(apply(op, v128.load(a), v128.load(b))));
    v128.store(out, inline.always(apply(op, v128.load(a, 16), v128.load(b, 16))), 16);
    v128.store(out, inline.always(apply(op, v128.load(a, 32), v128.load(b, 32))), 32);
    v128.store(out, inline.always(apply(op, v128.load(a, 48), v128.load(b, 48))), 48);
    out += 64;
    a += aStep << 6;
    b += bStep << 6;
  }
  for (; count > 0; count -= 2) {
    storeLanes(out, inline.always(apply(op, v128.load(a), v128.load(b))), count);
    out += 16;
    a += aStep << 4;
    b += bStep << 4;
  }
}

type Loop = (count: i32, out: usize, a: usize, aStep: usize, b: usize, bStep: usize) => void;

/** `loop`, compiled once for each operation, in the order of `Op`. */
const LOOPS: StaticArray<Loop> = [
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Add, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Sub, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Mul, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Div, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Maximum, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Step, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Gate, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Neg, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Abs, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Sign, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Square, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Sqrt, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Relu, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Exp, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Log, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Softplus, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Sigmoid, count, out, a, aStep, b, bStep)),
  (count, out, a, aStep, b, bStep) => inline.always(loop(Op.Tanh, count, out, a, aStep, b, bStep)),
];

/** Where a row's vectors are: the row itself, or its one value all over the line `spare`. */
function rowPointer(index: i32, columnStep: i32, spare: usize): usize {
  if (columnStep !== 0) return bytes(index);
  const value = v128.load64_splat(bytes(index));
  v128.store(spare, value);
  v128.store(spare, value, 16);
  v128.store(spare, value, 32);
  v128.store(spare, value, 48);
  return spare;
}

export function map(
  op: Op,
  rows: i32,
  columns: i32,
  out: i32,
  outRow: i32,
  a: i32,
  aRow: i32,
  aColumn: i32,
  b: i32,
  bRow: i32,
  bColumn: i32,
): void {
  const mapRow = unchecked(LOOPS[op]);
  for (let i = 0; i < rows; i++) {
    const aPointer = rowPointer(a + i * aRow, aColumn, scratch);
    const bPointer = rowPointer(b + i * bRow, bColumn, scratch + 64);
    mapRow(columns, bytes(out + i * outRow), aPointer, aColumn, bPointer, bColumn);
  }
}

/** Four running results hide the latency of each step. */
function sumRow(row: usize, end: usize): f64 {
  let s0 = f64x2.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  for (; row + 64 <= end; row += 64) {
    s0 = f64x2.add(s0, v128.load(row));
    s1 = f64x2.add(s1, v128.load(row, 16));
    s2 = f64x2.add(s2, v128.load(row, 32));
    s3 = f64x2.add(s3, v128.load(row, 48));
  }
  let total = sumLanes(f64x2.add(f64x2.add(s0, s1), f64x2.add(s2, s3)));
  for (; row < end; row += 8) total += load<f64>(row);
  return total;
}

/** `pmax` is one instruction where `max` is eight, but it drops a NaN, so those are tracked beside it. */
function maxOfRow(start: f64, row: usize, end: usize): f64 {
  let largest = f64x2.splat(start);
  let hasNaN = f64x2.splat(0);
  for (; row + 32 <= end; row += 32) {
    const left = v128.load(row);
    const right = v128.load(row, 16);
    largest = f64x2.pmax(largest, f64x2.pmax(left, right));
    hasNaN = v128.or(hasNaN, v128.or(f64x2.ne(left, left), f64x2.ne(right, right)));
  }
  for (; row < end; row += 8) {
    const value = v128.load64_splat(row);
    largest = f64x2.pmax(largest, value);
    hasNaN = v128.or(hasNaN, f64x2.ne(value, value));
  }
  return v128.any_true(hasNaN) ? f64.NaN : max(f64x2.extract_lane(largest, 0), f64x2.extract_lane(largest, 1));
}

export function fold(op: Op, rows: i32, columns: i32, out: i32, outRow: i32, a: i32, aRow: i32): void {
  for (let i = 0; i < rows; i++) {
    const target = bytes(out + i * outRow);
    const row = bytes(a + i * aRow);
    const end = row + bytes(columns);
    store<f64>(target, op === Op.Add ? load<f64>(target) + sumRow(row, end) : maxOfRow(load<f64>(target), row, end));
  }
}
