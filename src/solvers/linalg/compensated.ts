/** 2²⁷ + 1, which splits a number into two halves whose products are exact (Veltkamp). */
const SPLITTER = 134217729;

/** a·b − product exactly, where `product` is a·b as float64 rounds it (Dekker). */
export function productError(a: number, b: number, product: number): number {
  const aHigh = SPLITTER * a - (SPLITTER * a - a);
  const bHigh = SPLITTER * b - (SPLITTER * b - b);
  return (a - aHigh) * (b - bHigh) - (product - aHigh * bHigh - (a - aHigh) * bHigh - aHigh * (b - bHigh));
}

/** start + a·b, as if summed with twice the precision and then rounded (Ogita, Rump and Oishi's Dot2). */
export function compensatedDot(a: Float64Array, b: Float64Array, start: number): number {
  let sum = start;
  let lost = 0;
  for (let i = 0; i < a.length; i++) {
    const product = a[i] * b[i];
    lost += productError(a[i], b[i], product);
    const next = sum + product;
    const taken = next - sum;
    lost += sum - (next - taken) + (product - taken);
    sum = next;
  }
  return sum + lost;
}
