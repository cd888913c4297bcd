import { bytes, storeLanes } from "./simd";

/** Two neighbouring windows at a time, one a lane. */
export function maxPool(
  firstPlane: i32,
  planes: i32,
  height: i32,
  width: i32,
  size: i32,
  out: i32,
  where: i32,
  images: i32,
): void {
  const rows = height / size;
  const columns = width / size;
  const one = f64x2.splat(1);
  const toNextRow = f64x2.splat(width - size);
  for (let plane = firstPlane; plane < firstPlane + planes; plane++) {
    for (let y = 0; y < rows; y++) {
      const first = (plane * rows + y) * columns;
      for (let x = 0; x < columns; x += 2) {
        const corner = (plane * height + y * size) * width + x * size;
        const beside = x + 1 < columns ? size : 0;
        let place = f64x2(corner, corner + beside);
        let best = f64x2.splat(f64.NEGATIVE_INFINITY);
        let bestPlace = place;
        for (let u = 0; u < size; u++) {
          let from = bytes(images + corner + u * width);
          for (let v = 0; v < size; v++, from += 8) {
            const value = v128.load64_lane(from + bytes(beside), v128.load64_zero(from), 1);
            const isBetter = v128.or(f64x2.gt(value, best), f64x2.ne(value, value));
            best = v128.bitselect(value, best, isBetter);
            bestPlace = v128.bitselect(place, bestPlace, isBetter);
            place = f64x2.add(place, one);
          }
          place = f64x2.add(place, toNextRow);
        }
        storeLanes(bytes(out + first + x), best, columns - x);
        storeLanes(bytes(where + first + x), bestPlace, columns - x);
      }
    }
  }
}
