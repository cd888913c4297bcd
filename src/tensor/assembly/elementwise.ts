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
  if (op === Op.Exp) return exp(a);
  if (op === Op.Log) return log(a);
  if (op === Op.Softplus) return softplus(a);
  if (op === Op.Sigmoid) return sigmoid(a);
  return tanh(a);
}

/** Inlined with a constant `op`, this becomes one tight loop an operation. */
function loop(op: Op, count: i32, out: usize, a: usize, aStep: usize, b: usize, bStep: usize): void {
  for (let remaining = count; remaining > 0; remaining -= 2) {
    storeLanes(out, inline.always(apply(op, v128.load(a), v128.load(b))), remaining);
    out += 16;
    a += aStep;
    b += bStep;
  }
}

function mapRow(op: Op, count: i32, out: usize, a: usize, aStep: usize, b: usize, bStep: usize): void {
  if (op === Op.Add) inline.always(loop(Op.Add, count, out, a, aStep, b, bStep));
  else if (op === Op.Sub) inline.always(loop(Op.Sub, count, out, a, aStep, b, bStep));
  else if (op === Op.Mul) inline.always(loop(Op.Mul, count, out, a, aStep, b, bStep));
  else if (op === Op.Div) inline.always(loop(Op.Div, count, out, a, aStep, b, bStep));
  else if (op === Op.Maximum) inline.always(loop(Op.Maximum, count, out, a, aStep, b, bStep));
  else if (op === Op.Step) inline.always(loop(Op.Step, count, out, a, aStep, b, bStep));
  else if (op === Op.Gate) inline.always(loop(Op.Gate, count, out, a, aStep, b, bStep));
  else if (op === Op.Neg) inline.always(loop(Op.Neg, count, out, a, aStep, b, bStep));
  else if (op === Op.Abs) inline.always(loop(Op.Abs, count, out, a, aStep, b, bStep));
  else if (op === Op.Sign) inline.always(loop(Op.Sign, count, out, a, aStep, b, bStep));
  else if (op === Op.Square) inline.always(loop(Op.Square, count, out, a, aStep, b, bStep));
  else if (op === Op.Sqrt) inline.always(loop(Op.Sqrt, count, out, a, aStep, b, bStep));
  else if (op === Op.Relu) inline.always(loop(Op.Relu, count, out, a, aStep, b, bStep));
  else if (op === Op.Exp) inline.always(loop(Op.Exp, count, out, a, aStep, b, bStep));
  else if (op === Op.Log) inline.always(loop(Op.Log, count, out, a, aStep, b, bStep));
  else if (op === Op.Softplus) inline.always(loop(Op.Softplus, count, out, a, aStep, b, bStep));
  else if (op === Op.Sigmoid) inline.always(loop(Op.Sigmoid, count, out, a, aStep, b, bStep));
  else inline.always(loop(Op.Tanh, count, out, a, aStep, b, bStep));
}

/** Where a row's vectors are: the row itself, or its one value in both lanes of `spare`. */
function rowPointer(index: i32, columnStep: i32, spare: usize): usize {
  if (columnStep !== 0) return bytes(index);
  v128.store(spare, v128.load64_splat(bytes(index)));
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
  for (let i = 0; i < rows; i++) {
    const aPointer = rowPointer(a + i * aRow, aColumn, scratch);
    const bPointer = rowPointer(b + i * bRow, bColumn, scratch + 16);
    mapRow(op, columns, bytes(out + i * outRow), aPointer, aColumn << 4, bPointer, bColumn << 4);
  }
}

function foldRow(op: Op, start: f64, row: usize, count: i32): f64 {
  const end = row + bytes(count);
  // Four running results hide the latency of each step.
  let r0 = f64x2.splat(op === Op.Add ? 0 : start);
  let r1 = r0;
  let r2 = r0;
  let r3 = r0;
  for (; row + 64 <= end; row += 64) {
    r0 = inline.always(apply(op, r0, v128.load(row)));
    r1 = inline.always(apply(op, r1, v128.load(row, 16)));
    r2 = inline.always(apply(op, r2, v128.load(row, 32)));
    r3 = inline.always(apply(op, r3, v128.load(row, 48)));
  }
  if (op === Op.Add) {
    let total = sumLanes(f64x2.add(f64x2.add(r0, r1), f64x2.add(r2, r3)));
    for (; row < end; row += 8) total += load<f64>(row);
    return start + total;
  }
  r0 = f64x2.max(f64x2.max(r0, r1), f64x2.max(r2, r3));
  for (; row < end; row += 8) r0 = f64x2.max(r0, v128.load64_splat(row));
  return max(f64x2.extract_lane(r0, 0), f64x2.extract_lane(r0, 1));
}

export function fold(op: Op, rows: i32, columns: i32, out: i32, outRow: i32, a: i32, aRow: i32): void {
  for (let i = 0; i < rows; i++) {
    const target = bytes(out + i * outRow);
    const row = bytes(a + i * aRow);
    if (op === Op.Add) store<f64>(target, inline.always(foldRow(Op.Add, load<f64>(target), row, columns)));
    else store<f64>(target, inline.always(foldRow(Op.Maximum, load<f64>(target), row, columns)));
  }
}
