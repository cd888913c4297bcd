/** The obvious hand-written loops, each allocating its result. Each has its own code, so that it compiles at its best. */
type Loop = (a: Float64Array, b: Float64Array, rows: number, columns: number) => Float64Array;

/** A loop over all entries that stores `expression`, in terms of a[i] and b[i]. */
export function entryLoop(expression: string): Loop {
  const body = `const out = new Float64Array(a.length); for (let i = 0; i < a.length; i++) out[i] = ${expression}; return out;`;
  return new Function("a", "b", body) as Loop;
}

export const addRow: Loop = (a, b, rows, columns) => {
  const out = new Float64Array(a.length);
  for (let i = 0; i < rows; i++) for (let j = 0; j < columns; j++) out[i * columns + j] = a[i * columns + j] + b[j];
  return out;
};

export const scaleRows: Loop = (a, b, rows, columns) => {
  const out = new Float64Array(a.length);
  for (let i = 0; i < rows; i++) for (let j = 0; j < columns; j++) out[i * columns + j] = a[i * columns + j] * b[i];
  return out;
};

export const sumAll: Loop = (a) => {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i];
  return Float64Array.of(total);
};

export const sumColumns: Loop = (a, _, rows, columns) => {
  const out = new Float64Array(columns);
  for (let i = 0; i < rows; i++) for (let j = 0; j < columns; j++) out[j] += a[i * columns + j];
  return out;
};

export const maxOfRows: Loop = (a, _, rows, columns) => {
  const out = new Float64Array(rows);
  for (let i = 0; i < rows; i++) {
    let largest = a[i * columns];
    for (let j = 1; j < columns; j++) if (a[i * columns + j] > largest) largest = a[i * columns + j];
    out[i] = largest;
  }
  return out;
};

export const logSumExpOfRows: Loop = (a, b, rows, columns) => {
  const out = maxOfRows(a, b, rows, columns);
  for (let i = 0; i < rows; i++) {
    let total = 0;
    for (let j = 0; j < columns; j++) total += Math.exp(a[i * columns + j] - out[i]);
    out[i] += Math.log(total);
  }
  return out;
};
