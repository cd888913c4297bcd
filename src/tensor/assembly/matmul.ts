// The matrix product of Goto and van de Geijn (2008): blocks of both operands are packed into panels four entries
// wide, and a 4×4 tile of the result is summed in registers. An entry's sum never depends on its place in a tile.
import { BLOCK_COLUMNS, BLOCK_DEPTH, BLOCK_ROWS } from "./codes";
import { bytes, multiplyAdd, scratch, storeLanes, sumLanes } from "./simd";

/** Panels whose lanes lie side by side. A few depths at a time, so that reads and writes both use whole cache lines. */
function packAdjacent(to: usize, from: usize, panels: i32, depth: i32, depthStep: usize): void {
  for (let first = 0; first < depth; first += 8) {
    const count = min(8, depth - first);
    for (let panel = 0; panel < panels; panel++) {
      let source = from + first * depthStep + (panel << 5);
      let target = to + ((panel * depth + first) << 5);
      for (const end = target + (count << 5); target < end; target += 32) {
        v128.store(target, v128.load(source));
        v128.store(target, v128.load(source, 16), 16);
        source += depthStep;
      }
    }
  }
}

/** One panel at any strides. A panel of fewer than four lanes repeats its last. */
function packStrided(to: usize, from: usize, lanes: i32, depth: i32, laneStep: usize, depthStep: usize): void {
  const second = min(1, lanes - 1) * laneStep;
  const third = min(2, lanes - 1) * laneStep;
  const fourth = min(3, lanes - 1) * laneStep;
  for (const end = to + (depth << 5); to < end; to += 32) {
    v128.store(to, v128.load64_lane(from + second, v128.load64_zero(from), 1));
    v128.store(to, v128.load64_lane(from + fourth, v128.load64_zero(from + third), 1), 16);
    from += depthStep;
  }
}

function pack(to: usize, from: i32, lanes: i32, depth: i32, laneStep: i32, depthStep: i32): void {
  const adjacent = laneStep === 1 ? lanes >> 2 : 0;
  packAdjacent(to, bytes(from), adjacent, depth, bytes(depthStep));
  for (let lane = adjacent << 2; lane < lanes; lane += 4) {
    const source = bytes(from + lane * laneStep);
    packStrided(to + bytes(lane * depth), source, lanes - lane, depth, bytes(laneStep), bytes(depthStep));
  }
}

function storeTileRow(c: usize, left: v128, right: v128, columns: i32, accumulate: bool): void {
  storeLanes(c, accumulate ? f64x2.add(v128.load(c), left) : left, columns);
  if (columns > 2) storeLanes(c + 16, accumulate ? f64x2.add(v128.load(c, 16), right) : right, columns - 2);
}

/** One tile from a panel of A and a panel of B. Only its first `rows` and `columns` are stored. */
function tile(a: usize, b: usize, depth: i32, c: usize, cRow: usize, rows: i32, columns: i32, accumulate: bool): void {
  let c00 = f64x2.splat(0);
  let c01 = c00;
  let c10 = c00;
  let c11 = c00;
  let c20 = c00;
  let c21 = c00;
  let c30 = c00;
  let c31 = c00;
  // Two steps a turn halve the loop's own cost. Without the exit between them, V8 would issue the loads of both
  // steps first and run out of registers.
  do {
    let left = v128.load(b);
    let right = v128.load(b, 16);
    let entry = v128.load64_splat(a);
    c00 = multiplyAdd(entry, left, c00);
    c01 = multiplyAdd(entry, right, c01);
    entry = v128.load64_splat(a, 8);
    c10 = multiplyAdd(entry, left, c10);
    c11 = multiplyAdd(entry, right, c11);
    entry = v128.load64_splat(a, 16);
    c20 = multiplyAdd(entry, left, c20);
    c21 = multiplyAdd(entry, right, c21);
    entry = v128.load64_splat(a, 24);
    c30 = multiplyAdd(entry, left, c30);
    c31 = multiplyAdd(entry, right, c31);
    if (depth === 1) break;
    left = v128.load(b, 32);
    right = v128.load(b, 48);
    entry = v128.load64_splat(a, 32);
    c00 = multiplyAdd(entry, left, c00);
    c01 = multiplyAdd(entry, right, c01);
    entry = v128.load64_splat(a, 40);
    c10 = multiplyAdd(entry, left, c10);
    c11 = multiplyAdd(entry, right, c11);
    entry = v128.load64_splat(a, 48);
    c20 = multiplyAdd(entry, left, c20);
    c21 = multiplyAdd(entry, right, c21);
    entry = v128.load64_splat(a, 56);
    c30 = multiplyAdd(entry, left, c30);
    c31 = multiplyAdd(entry, right, c31);
    a += 64;
    b += 64;
    depth -= 2;
  } while (depth > 0);
  inline.always(storeTileRow(c, c00, c01, columns, accumulate));
  if (rows > 1) inline.always(storeTileRow(c + cRow, c10, c11, columns, accumulate));
  if (rows > 2) inline.always(storeTileRow(c + 2 * cRow, c20, c21, columns, accumulate));
  if (rows > 3) inline.always(storeTileRow(c + 3 * cRow, c30, c31, columns, accumulate));
}

function tiles(a: usize, b: usize, rows: i32, columns: i32, depth: i32, c: i32, cRow: i32, accumulate: bool): void {
  for (let j = 0; j < columns; j += 4) {
    const panel = b + bytes(j * depth);
    for (let i = 0; i < rows; i += 4) {
      tile(a + bytes(i * depth), panel, depth, bytes(c + i * cRow + j), bytes(cRow), rows - i, columns - j, accumulate);
    }
  }
}

export function multiply(
  m: i32,
  n: i32,
  k: i32,
  c: i32,
  cRow: i32,
  a: i32,
  aRow: i32,
  aColumn: i32,
  b: i32,
  bRow: i32,
  bColumn: i32,
  accumulate: bool,
): void {
  const packedA = scratch;
  const packedB = scratch + bytes(BLOCK_ROWS * BLOCK_DEPTH);
  for (let j = 0; j < n; j += BLOCK_COLUMNS) {
    const columns = min(BLOCK_COLUMNS, n - j);
    for (let p = 0; p < k; p += BLOCK_DEPTH) {
      const depth = min(BLOCK_DEPTH, k - p);
      pack(packedB, b + p * bRow + j * bColumn, columns, depth, bColumn, bRow);
      for (let i = 0; i < m; i += BLOCK_ROWS) {
        const rows = min(BLOCK_ROWS, m - i);
        pack(packedA, a + i * aRow + p * aColumn, rows, depth, aRow, aColumn);
        tiles(packedA, packedB, rows, columns, depth, c + i * cRow + j, cRow, accumulate || p > 0);
      }
    }
  }
}

/** The dot product of `count` adjacent entries at two byte pointers. */
export function dot(a: usize, b: usize, count: i32): f64 {
  const end = a + bytes(count);
  let s0 = f64x2.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  for (; a + 64 <= end; a += 64, b += 64) {
    s0 = multiplyAdd(v128.load(a), v128.load(b), s0);
    s1 = multiplyAdd(v128.load(a, 16), v128.load(b, 16), s1);
    s2 = multiplyAdd(v128.load(a, 32), v128.load(b, 32), s2);
    s3 = multiplyAdd(v128.load(a, 48), v128.load(b, 48), s3);
  }
  let total = sumLanes(f64x2.add(f64x2.add(s0, s1), f64x2.add(s2, s3)));
  for (; a < end; a += 8, b += 8) total += load<f64>(a) * load<f64>(b);
  return total;
}

/** y ← y + factor·x on `count` adjacent entries at two byte pointers. */
export function addScaled(y: usize, factor: f64, x: usize, count: i32): void {
  const factors = f64x2.splat(factor);
  for (; count >= 4; count -= 4, y += 32, x += 32) {
    v128.store(y, multiplyAdd(factors, v128.load(x), v128.load(y)));
    v128.store(y, multiplyAdd(factors, v128.load(x, 16), v128.load(y, 16)), 16);
  }
  for (; count > 0; count -= 2, y += 16, x += 16)
    storeLanes(y, multiplyAdd(factors, v128.load(x), v128.load(y)), count);
}

export function multiplyVector(m: i32, k: i32, y: i32, a: i32, aRow: i32, aColumn: i32, x: i32): void {
  if (aColumn === 1) {
    for (let i = 0; i < m; i++) {
      store<f64>(bytes(y + i), load<f64>(bytes(y + i)) + dot(bytes(a + i * aRow), bytes(x), k));
    }
  } else {
    for (let p = 0; p < k; p++) addScaled(bytes(y), load<f64>(bytes(x + p)), bytes(a + p * aColumn), m);
  }
}
