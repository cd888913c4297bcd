export const PATH_LENGTH = 100;
/** The default path ends at this share of its first β. */
const PATH_END = 0.01;

/** `count` penalties from `largest` down, in the ratio of the default path. */
export function fallingBetas(largest: number, count = PATH_LENGTH): Float64Array {
  return Float64Array.from({ length: count }, (_, k) => largest * PATH_END ** (k / (PATH_LENGTH - 1)));
}
