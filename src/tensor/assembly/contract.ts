// A matrix product whose operands are found through tables of offsets (as in Matthews, 2018), so that a convolution
// needs no unrolled copy of its images. B is packed into panels four columns wide, and A is read where it lies.
import { BLOCK_COLUMNS, BLOCK_DEPTH } from "./codes";
import { bytes, indexAt, multiplyAdd, scratch } from "./simd";

/** Entry `index` of a table, in bytes; past `count`, the last. */
function offsetAt(table: i32, index: i32, count: i32): usize {
  return bytes(inline.always(indexAt(bytes(table + min(index, count - 1)))));
}

/** Writes `count` entries of a table as 32-bit byte offsets, repeating the last up to a multiple of four. */
function copyOffsets(to: usize, table: i32, count: i32): void {
  for (let i = 0; i < count + (-count & 3); i++) store<u32>(to + (i << 2), offsetAt(table, i, count) as u32);
}

function offset(list: usize, index: i32): usize {
  return load<u32>(list + (index << 2)) as usize;
}

function packPanels(to: usize, b: usize, depths: usize, depth: i32, table: i32, columns: i32): void {
  for (let j = 0; j < columns; j += 4) {
    const b0 = b + offsetAt(table, j, columns);
    const b1 = b + offsetAt(table, j + 1, columns);
    const b2 = b + offsetAt(table, j + 2, columns);
    const b3 = b + offsetAt(table, j + 3, columns);
    for (let p = 0; p < depth; p++, to += 32) {
      const at = offset(depths, p);
      v128.store(to, v128.load64_lane(b1 + at, v128.load64_zero(b0 + at), 1));
      v128.store(to, v128.load64_lane(b3 + at, v128.load64_zero(b2 + at), 1), 16);
    }
  }
}

function addTo(pointer: usize, value: f64): void {
  store<f64>(pointer, load<f64>(pointer) + value);
}

function addTileRow(c: usize, places: usize, left: v128, right: v128, columns: i32): void {
  inline.always(addTo(c + load<u32>(places), f64x2.extract_lane(left, 0)));
  if (columns > 1) inline.always(addTo(c + load<u32>(places, 4), f64x2.extract_lane(left, 1)));
  if (columns > 2) inline.always(addTo(c + load<u32>(places, 8), f64x2.extract_lane(right, 0)));
  if (columns > 3) inline.always(addTo(c + load<u32>(places, 12), f64x2.extract_lane(right, 1)));
}

/** Adds the products of four rows of A with every panel. `aRows` and `cRows` list where those rows are. */
function tileRow(
  a: usize,
  aRows: usize,
  depths: usize,
  depthsEnd: usize,
  b: usize,
  c: usize,
  cRows: usize,
  places: usize,
  rows: i32,
  columns: i32,
): void {
  const a0 = a + load<u32>(aRows);
  const a1 = a + load<u32>(aRows, 4);
  const a2 = a + load<u32>(aRows, 8);
  const a3 = a + load<u32>(aRows, 12);
  for (; columns > 0; columns -= 4, places += 16) {
    let c00 = f64x2.splat(0);
    let c01 = c00;
    let c10 = c00;
    let c11 = c00;
    let c20 = c00;
    let c21 = c00;
    let c30 = c00;
    let c31 = c00;
    let next = depths;
    do {
      const at = load<u32>(next) as usize;
      const left = v128.load(b);
      const right = v128.load(b, 16);
      let entry = v128.load64_splat(a0 + at);
      c00 = multiplyAdd(entry, left, c00);
      c01 = multiplyAdd(entry, right, c01);
      entry = v128.load64_splat(a1 + at);
      c10 = multiplyAdd(entry, left, c10);
      c11 = multiplyAdd(entry, right, c11);
      entry = v128.load64_splat(a2 + at);
      c20 = multiplyAdd(entry, left, c20);
      c21 = multiplyAdd(entry, right, c21);
      entry = v128.load64_splat(a3 + at);
      c30 = multiplyAdd(entry, left, c30);
      c31 = multiplyAdd(entry, right, c31);
      b += 32;
      next += 4;
    } while (next < depthsEnd);
    inline.always(addTileRow(c + load<u32>(cRows), places, c00, c01, columns));
    if (rows > 1) inline.always(addTileRow(c + load<u32>(cRows, 4), places, c10, c11, columns));
    if (rows > 2) inline.always(addTileRow(c + load<u32>(cRows, 8), places, c20, c21, columns));
    if (rows > 3) inline.always(addTileRow(c + load<u32>(cRows, 12), places, c30, c31, columns));
  }
}

/** The rows whose offsets are listed at one time. */
const ROWS = 4096;
/** The columns of one packed block, which then stays in the second-level cache beside an image. */
const COLUMNS = BLOCK_COLUMNS / 2;

export function contract(
  count: i32,
  m: i32,
  n: i32,
  k: i32,
  c: i32,
  cStep: i32,
  cRows: i32,
  cColumns: i32,
  a: i32,
  aStep: i32,
  aRows: i32,
  aDepths: i32,
  b: i32,
  bStep: i32,
  bDepths: i32,
  bColumns: i32,
): void {
  const aDepthList = scratch + bytes(BLOCK_DEPTH * COLUMNS);
  const bDepthList = aDepthList + 4 * BLOCK_DEPTH;
  const places = bDepthList + 4 * BLOCK_DEPTH;
  const aRowList = places + 4 * COLUMNS;
  const cRowList = aRowList + 4 * ROWS;
  // Blocks of equal depth, so that the last is not a short one.
  const blockDepth = (k - 1) / ((k - 1) / BLOCK_DEPTH + 1) + 1;
  for (let first = 0; first < m; first += ROWS) {
    const rows = min(ROWS, m - first);
    copyOffsets(aRowList, aRows + first, rows);
    copyOffsets(cRowList, cRows + first, rows);
    for (let j = 0; j < n; j += COLUMNS) {
      const columns = min(COLUMNS, n - j);
      copyOffsets(places, cColumns + j, columns);
      for (let p = 0; p < k; p += blockDepth) {
        const depth = min(blockDepth, k - p);
        copyOffsets(aDepthList, aDepths + p, depth);
        copyOffsets(bDepthList, bDepths + p, depth);
        for (let item = 0; item < count; item++) {
          if (item === 0 || bStep !== 0)
            packPanels(scratch, bytes(b + item * bStep), bDepthList, depth, bColumns + j, columns);
          const from = bytes(a + item * aStep);
          const to = bytes(c + item * cStep);
          const end = aDepthList + (depth << 2);
          for (let i = 0; i < rows; i += 4) {
            tileRow(
              from,
              aRowList + (i << 2),
              aDepthList,
              end,
              scratch,
              to,
              cRowList + (i << 2),
              places,
              rows - i,
              columns,
            );
          }
        }
      }
    }
  }
}
