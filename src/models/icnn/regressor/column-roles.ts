/** Which of a regressor's columns are convex, monotone or free, and how its network sees them. */
import * as v from "valibot";
import { mul } from "../../../autodiff/elementwise.js";
import { outOfRange } from "../../../common/errors.js";
import { wholeNumber } from "../../../common/options.js";
import type { Task } from "../../../common/task.js";
import { readLargeTable } from "../../../tensor/arguments.js";
import { allocate } from "../../../tensor/memory/arena.js";
import { Tensor } from "../../../tensor/tensor.js";
import { range, tableRows } from "../../data/rows.js";

interface RoleOptions {
  convexInputs?: readonly number[];
  increasing: readonly number[];
  decreasing: readonly number[];
}

/** The schemas of `RoleOptions`. */
export function roleEntries() {
  const columns = v.pipe(
    v.array(wholeNumber(0), "an array of column numbers"),
    v.check((list) => new Set(list).size === list.length, "no column twice"),
  );
  return {
    convexInputs: v.optional(v.pipe(columns, v.minLength(1, "at least one column"))),
    increasing: v.optional(columns, []),
    decreasing: v.optional(columns, []),
  };
}

/** Throws unless the lists fit each other, and `X` if the number of its columns is known. */
export function checkRoles(options: RoleOptions, columns = Number.POSITIVE_INFINITY): void {
  const convex = options.convexInputs && new Set(options.convexInputs);
  const increasing = new Set(options.increasing);
  for (const name of ["convexInputs", "increasing", "decreasing"] as const) {
    for (const [i, column] of options[name]?.entries() ?? []) {
      const place = `options.${name}[${i}]`;
      if (column >= columns) throw outOfRange(place, column, `a column of X, from 0 to ${columns - 1}`);
      if (convex?.has(column) === false) throw outOfRange(place, column, "a column that is in convexInputs");
      if (name === "decreasing" && increasing.has(column)) {
        throw outOfRange(place, column, "a column that is not also in increasing");
      }
    }
  }
}

/** The network sees the convex columns first, and a decreasing one negated, so that it need only know how to rise. */
export class ColumnRoles {
  readonly convex: number[];
  readonly other: number[];
  /** −1 for each convex column that is decreasing, and 1 for the rest. */
  readonly signs: Float64Array;
  readonly slopeFloor: Tensor | undefined;
  private readonly order: number[];

  constructor(options: RoleOptions, columns: number) {
    checkRoles(options, columns);
    const all = [...range(0, columns)];
    const convex = new Set(options.convexInputs ?? all);
    this.convex = [...convex];
    this.other = all.filter((column) => !convex.has(column));
    this.order = [...this.convex, ...this.other];
    const decreasing = new Set(options.decreasing);
    const monotone = new Set([...options.increasing, ...decreasing]);
    this.signs = Float64Array.from(convex, (column) => (decreasing.has(column) ? -1 : 1));
    const floors = Float64Array.from(convex, (column) => (monotone.has(column) ? 0 : Number.NEGATIVE_INFINITY));
    this.slopeFloor = monotone.size > 0 ? new Tensor(floors, [floors.length]) : undefined;
  }

  ofConvex(byColumn: Float64Array): Float64Array {
    return Float64Array.from(this.convex, (column) => byColumn[column]);
  }

  ofOther(byColumn: Float64Array): Float64Array {
    return Float64Array.from(this.other, (column) => byColumn[column]);
  }

  /** Row-major rows of `X`, as the network sees them. */
  arrange({ data, shape }: Tensor): Tensor {
    const { order, signs } = this;
    const result = allocate(shape);
    for (let start = 0; start < result.size; start += order.length) {
      for (let j = 0; j < order.length; j++) result.data[start + j] = data[start + order[j]];
      for (let j = 0; j < signs.length; j++) result.data[start + j] *= signs[j];
    }
    return result;
  }

  /** Reads gradient targets. The result gives some of their rows by the first inputs of the network, or by them all. */
  *readGradients(gradients: unknown, rows: number): Task<(batch: Int32Array, scale: Float64Array) => Tensor> {
    const table = yield* readLargeTable(gradients, "gradients", { rows });
    const { order, convex, signs } = this;
    if (table.columns === order.length) return (batch, scale) => this.arrange(mul(tableRows(table, batch), scale));
    if (table.columns === convex.length) {
      return (batch, scale) => mul(mul(tableRows(table, batch), this.ofConvex(scale)), signs);
    }
    const choice = this.other.length > 0 ? `, or ${convex.length} for convexInputs alone` : "";
    const found = `${table.columns} ${table.columns === 1 ? "column" : "columns"}`;
    throw new RangeError(`gradients has ${found}; expected ${order.length} as in X${choice}`);
  }
}
