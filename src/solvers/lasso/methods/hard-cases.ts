import type { Task } from "../../../common/task.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import type { Tensor } from "../../../tensor/tensor.js";
import type { Design } from "../../proximal/designs/design.js";
import { LOSSES } from "../../proximal/loss-table.js";
import { measureColumns } from "../../proximal/methods/certificate.js";
import { ProximalPoint } from "../../proximal/methods/newton/proximal-point.js";
import type { Run, Standing } from "../../proximal/methods/run.js";
import { GroupNorm } from "../../proximal/penalties/penalty.js";
import { type Columns, columnRange, costOf } from "../columns/columns.js";
import type { Lasso } from "../columns/lasso.js";

/** How many multiply-adds of a product with a vector take as long as one in a plain loop. */
const VECTOR_SPEEDUP = 3;

/** Stored columns as a design. Its penalties have no cones, so it never gets a basis. */
class ColumnDesign implements Design {
  readonly mirrored = 0;
  readonly rows: number;
  readonly productCost: number;
  private readonly all: Int32Array;

  constructor(
    private readonly columns: Columns,
    readonly offsets: Int32Array,
  ) {
    this.rows = columns.rows;
    this.all = columnRange(0, columns.count);
    this.productCost = costOf(columns, this.all) / VECTOR_SPEEDUP;
  }

  *multiply(weights: Float64Array, out: Float64Array): Task<void> {
    this.columns.combine(this.all, weights, out);
    yield;
  }

  *multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void> {
    this.columns.dots(this.all, duals, out);
    yield;
  }

  *meanSquares(shares: Float64Array): Task<Float64Array> {
    const squares = new Float64Array(this.all.length);
    this.columns.squares(this.all, shares, squares);
    yield;
    return squares;
  }

  writeColumns(block: number, _basis: undefined, firstRow: number, rowScales: Float64Array, out: Tensor): void {
    const [size, count] = out.shape;
    for (let k = 0; k < size; k++) {
      this.columns.write(this.offsets[block] + k, firstRow, count, rowScales, out.data, out.offset + k * out.stride[0]);
    }
  }
}

/**
 * The proximal point method on all the columns. It is slower than proximal Newton steps, but bad conditioning does not
 * stop it: a tiny β on wide data, or a group whose columns differ a millionfold.
 */
export class HardCases {
  private method: ProximalPoint | undefined;
  private readonly penalties: GroupNorm[];

  constructor(
    private readonly lasso: Lasso,
    private readonly workspace: Workspace,
  ) {
    const { offsets, factors } = lasso.blocks;
    this.penalties = Array.from(factors, (factor, b) => new GroupNorm(offsets[b + 1] - offsets[b], factor));
  }

  *minimize(run: Run, beta: number, start: Float64Array): Task<void, Standing> {
    const { lasso, penalties } = this;
    if (this.method === undefined) {
      const loss = LOSSES[lasso.loss].create({ targets: lasso.targets, shares: lasso.shares, spread: 0 });
      const problem = { design: new ColumnDesign(lasso.columns, lasso.blocks.offsets), loss, penalties };
      this.method = new ProximalPoint(problem, yield* measureColumns(problem), this.workspace);
    }
    for (const penalty of penalties) penalty.setStrength(beta);
    yield* this.method.minimize(run, start);
  }
}
