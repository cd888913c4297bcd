/** 2²⁷ + 1, which splits a number into two halves whose products are exact (Veltkamp). */
const SPLITTER = 134217729;

/** start + a·b, as if summed with twice the precision and then rounded (Ogita, Rump and Oishi's Dot2). */
export function compensatedDot(a: Float64Array, b: Float64Array, start: number): number {
  let sum = start;
  let lost = 0;
  for (let i = 0; i < a.length; i++) {
    const [x, y] = [a[i], b[i]];
    const product = x * y;
    const xHigh = SPLITTER * x - (SPLITTER * x - x);
    const yHigh = SPLITTER * y - (SPLITTER * y - y);
    lost += (x - xHigh) * (y - yHigh) - (product - xHigh * yHigh - (x - xHigh) * yHigh - xHigh * (y - yHigh));
    const next = sum + product;
    const taken = next - sum;
    lost += sum - (next - taken) + (product - taken);
    sum = next;
  }
  return sum + lost;
}
