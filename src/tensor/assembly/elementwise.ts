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
  if (op === Op.MulKeepingZeros) return v128.andnot(f64x2.mul(a, b), v128.or(f64x2.eq(a, zero), f64x2.eq(b, zero)));
  if (op === Op.DivKeepingZeros) return v128.andnot(f64x2.div(a, b), f64x2.eq(a, zero));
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

/** Where a row's vectors are: the row itself, or its one value all over the line `spare`. */
function rowPointer(row: usize, columnStep: usize, spare: usize): usize {
  if (columnStep !== 0) return row;
  const value = v128.load64_splat(row);
  v128.store(spare, value);
  v128.store(spare, value, 16);
  v128.store(spare, value, 32);
  v128.store(spare, value, 48);
  return spare;
}

/** One row. An operand's step is 1, or 0 if it points at a spare line that is filled with its one value. */
function mapRow(op: Op, count: i32, out: usize, a: usize, aStep: usize, b: usize, bStep: usize): void {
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

// The arguments of the call of `map` that is in progress, with its operands as byte pointers.
let blockRows = 0;
let blockColumns = 0;
let outStart: usize = 0;
let outRowStep: usize = 0;
let aStart: usize = 0;
let aRowStep: usize = 0;
let aColumnStep: usize = 0;
let bStart: usize = 0;
let bRowStep: usize = 0;
let bColumnStep: usize = 0;

function mapBlock(op: Op): void {
  for (let i = 0; i < blockRows; i++) {
    const a = inline.always(rowPointer(aStart + i * aRowStep, aColumnStep, scratch));
    const b = op < Op.Neg ? inline.always(rowPointer(bStart + i * bRowStep, bColumnStep, scratch + 64)) : a;
    inline.always(mapRow(op, blockColumns, outStart + i * outRowStep, a, aColumnStep, b, bColumnStep));
  }
}

/** `mapBlock`, compiled once for each operation, in the order of `Op`. */
const LOOPS: StaticArray<() => void> = [
  () => inline.always(mapBlock(Op.Add)),
  () => inline.always(mapBlock(Op.Sub)),
  () => inline.always(mapBlock(Op.Mul)),
  () => inline.always(mapBlock(Op.Div)),
  () => inline.always(mapBlock(Op.Maximum)),
  () => inline.always(mapBlock(Op.Step)),
  () => inline.always(mapBlock(Op.Gate)),
  () => inline.always(mapBlock(Op.MulKeepingZeros)),
  () => inline.always(mapBlock(Op.DivKeepingZeros)),
  () => inline.always(mapBlock(Op.Neg)),
  () => inline.always(mapBlock(Op.Abs)),
  () => inline.always(mapBlock(Op.Sign)),
  () => inline.always(mapBlock(Op.Square)),
  () => inline.always(mapBlock(Op.Sqrt)),
  () => inline.always(mapBlock(Op.Relu)),
  () => inline.always(mapBlock(Op.Exp)),
  () => inline.always(mapBlock(Op.Log)),
  () => inline.always(mapBlock(Op.Softplus)),
  () => inline.always(mapBlock(Op.Sigmoid)),
  () => inline.always(mapBlock(Op.Tanh)),
];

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
  blockRows = rows;
  blockColumns = columns;
  outStart = bytes(out);
  outRowStep = bytes(outRow);
  aStart = bytes(a);
  aRowStep = bytes(aRow);
  aColumnStep = aColumn;
  bStart = bytes(b);
  bRowStep = bytes(bRow);
  bColumnStep = bColumn;
  unchecked(LOOPS[op])();
}

/** Four running results hide the latency of each step. */
function sumRow(row: usize, end: usize): f64 {
  let total = 0.0;
  if (row + 64 <= end) {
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
    total = sumLanes(f64x2.add(f64x2.add(s0, s1), f64x2.add(s2, s3)));
  }
  for (; row < end; row += 8) total += load<f64>(row);
  return total;
}

/** `pmax` is one instruction where `max` is eight, but it drops a NaN, so those are tracked beside it. */
function maxOfRow(start: usize, row: usize, end: usize): f64 {
  let largest = v128.load64_splat(start);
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
  largest = f64x2.pmax(largest, f64x2.splat(f64x2.extract_lane(largest, 1)));
  return v128.any_true(hasNaN) ? f64.NaN : f64x2.extract_lane(largest, 0);
}

export function fold(op: Op, rows: i32, columns: i32, out: i32, outRow: i32, a: i32, aRow: i32): void {
  for (let i = 0; i < rows; i++) {
    const target = bytes(out + i * outRow);
    const row = bytes(a + i * aRow);
    const end = row + bytes(columns);
    if (op === Op.Add) store<f64>(target, load<f64>(target) + inline.always(sumRow(row, end)));
    else store<f64>(target, inline.always(maxOfRow(target, row, end)));
  }
}
