import type { Tensor } from "../tensor.js";

/** Below this many entries a loop is quicker than `set`, which needs a view. */
const SHORT_RUN = 24;

/** Copies a block of entries between two arrays, each with its own steps between rows and between columns. */
export function copyBlock(
  rows: number,
  columns: number,
  target: Float64Array,
  to: number,
  toRow: number,
  toColumn: number,
  source: Float64Array,
  from: number,
  fromRow: number,
  fromColumn: number,
): void {
  if (columns === 1 && rows > 1) {
    copyBlock(1, rows, target, to, 0, toRow, source, from, 0, fromRow);
    return;
  }
  const isAdjacent = toColumn === 1 && fromColumn === 1;
  const isOneRun = isAdjacent && toRow === columns && fromRow === columns;
  const length = isOneRun ? rows * columns : columns;
  for (let i = 0, runs = isOneRun ? 1 : rows; i < runs; i++, to += toRow, from += fromRow) {
    if (isAdjacent && length >= SHORT_RUN) {
      target.set(length === source.length ? source : source.subarray(from, from + length), to);
    } else {
      for (let j = 0; j < length; j++) target[to + j * toColumn] = source[from + j * fromColumn];
    }
  }
}

/**
 * One block of a tensor as a kernel sees it: in place if the tensor is in the heap at a column step of 0 or 1, and
 * otherwise as a copy on a stage. A broadcast axis (a step of 0) is staged once.
 */
export class KernelOperand {
  // Where the kernel finds the block.
  at = 0;
  rowStep = 0;
  columnStep = 0;
  // Where the block is in its tensor, if it is staged.
  private isStaged = false;
  private start = 0;
  private ownRowStep = 0;
  private ownColumnStep = 0;
  private rows = 0;
  private columns = 0;

  constructor(public stage: number) {}

  /** Points at the block that begins at `tensor.data[start]`, without copying it. */
  select(tensor: Tensor, start: number, rows: number, rowStep: number, columns: number, columnStep: number): this {
    this.isStaged = tensor.address < 0 || (columnStep !== 0 && columnStep !== 1);
    if (this.isStaged) {
      this.start = start;
      this.ownRowStep = rowStep;
      this.ownColumnStep = columnStep;
      this.rows = rowStep === 0 ? 1 : rows;
      this.columns = columnStep === 0 ? 1 : columns;
    }
    this.at = this.isStaged ? this.stage : tensor.address + start;
    this.rowStep = this.isStaged && rowStep !== 0 ? this.columns : rowStep;
    this.columnStep = columnStep === 0 ? 0 : 1;
    return this;
  }

  /** Makes the selected block readable in the heap. */
  load(heap: Float64Array, { data }: Tensor): void {
    if (!this.isStaged) return;
    const { rows, columns } = this;
    copyBlock(rows, columns, heap, this.at, columns, 1, data, this.start, this.ownRowStep, this.ownColumnStep);
  }

  /** Brings back what a kernel has written to the selected block. */
  store(heap: Float64Array, { data }: Tensor): void {
    if (!this.isStaged) return;
    const { rows, columns } = this;
    copyBlock(rows, columns, data, this.start, this.ownRowStep, this.ownColumnStep, heap, this.at, columns, 1);
  }
}
