import type { Task } from "../../../common/task.js";
import { multiplyInto, transposed } from "../../../tensor/compute/matmul.js";
import type { Workspace } from "../../../tensor/memory/arena.js";
import { Tensor } from "../../../tensor/tensor.js";
import { rowRange } from "../../linalg/slices.js";
import { addScaledAt, normAt } from "../../linalg/vectors.js";
import type { Design, Products } from "./design.js";
import { computeMasks, type Masks } from "./masks.js";
import { chunksOf, type RowChunks } from "./row-chunks.js";
import { SubsetTables } from "./subset-tables.js";
import { UnitProducts, unitProductCost } from "./unit-products.js";

export interface GatedShape {
  /** One row a gate, with an entry an output. Without them there is one output. */
  directions: Tensor | undefined;
  hasLinear: boolean;
  /** Whether each gate has a second block, with the opposite sign. */
  hasCones: boolean;
}

/** A stretch of one unit's weights. */
interface GatedBlock {
  unit: number;
  role: "gate" | "slopes" | "bias";
  /** Its first column of X. */
  first: number;
  size: number;
  sign: number;
}

function blocksOf(gates: number, units: number, width: number, hasCones: boolean): GatedBlock[] {
  const whole = (sign: number) =>
    Array.from({ length: gates }, (_, unit): GatedBlock => ({ unit, role: "gate", first: 0, size: width, sign }));
  const blocks = whole(1);
  for (let unit = gates; unit < units; unit++) {
    if (width > 1) blocks.push({ unit, role: "slopes", first: 0, size: width - 1, sign: 1 });
    blocks.push({ unit, role: "bias", first: width - 1, size: 1, sign: 1 });
  }
  return hasCones ? blocks.concat(whole(-1)) : blocks;
}

/**
 * The map from weights zᵤ to Σ Dᵤ·X·zᵤ·aᵤᵀ, never formed. A unit u has a mask Dᵤ and a direction aᵤ among the outputs.
 * It is a gate, or else one output's linear term, which is open on every row.
 */
export class GatedDesign implements Design {
  readonly rows: number;
  readonly offsets: Int32Array;
  readonly productCost: number;

  private constructor(
    readonly X: Tensor,
    readonly masks: Masks,
    /** One row a unit. */
    readonly directions: Tensor,
    readonly blocks: readonly GatedBlock[],
    readonly mirrored: number,
    private readonly products: Products,
    readonly chunks: RowChunks,
  ) {
    this.rows = X.shape[0] * directions.shape[1];
    this.offsets = new Int32Array(blocks.length + 1);
    for (const [block, { size }] of blocks.entries()) this.offsets[block + 1] = this.offsets[block] + size;
    this.productCost = products.productCost;
  }

  static *of(X: Tensor, gates: Tensor, shape: GatedShape, workspace: Workspace): Task<GatedDesign> {
    const [count, width] = gates.shape;
    const outputs = shape.directions?.shape[1] ?? 1;
    const units = count + (shape.hasLinear ? outputs : 0);
    // A gate of zeros is open on every row.
    const allGates = new Tensor(new Float64Array(units * width), [units, width]);
    allGates.data.set(gates.data.subarray(0, gates.size));
    const directions = new Tensor(new Float64Array(units * outputs), [units, outputs]);
    if (shape.directions) directions.data.set(shape.directions.data.subarray(0, count * outputs));
    else directions.data.fill(1);
    for (let unit = count; unit < units; unit++) directions.data[unit * outputs + unit - count] = 1;

    const masks = yield* computeMasks(X, allGates);
    const chunks = yield* chunksOf(X, workspace);
    const tables = shape.directions ? undefined : new SubsetTables(X, masks);
    const products =
      tables && tables.productCost <= unitProductCost(chunks, masks, outputs)
        ? tables
        : new UnitProducts(chunks, width, masks, directions, workspace);
    const blocks = blocksOf(count, units, width, shape.hasCones);
    return new GatedDesign(X, masks, directions, blocks, shape.hasCones ? count : 0, products, chunks);
  }

  /** The number of weights of all the units, each counted once. */
  private get distinct(): number {
    return this.masks.gates * this.X.shape[1];
  }

  multiply(weights: Float64Array, out: Float64Array): Task<void> {
    const net = weights.slice(0, this.distinct);
    addScaledAt(net, 0, -1, weights, net.length, weights.length - net.length);
    return this.products.multiply(net, out);
  }

  *multiplyTransposed(duals: Float64Array, out: Float64Array): Task<void> {
    const { distinct } = this;
    yield* this.products.multiplyTransposed(duals, out);
    for (let j = distinct; j < out.length; j++) out[j] = -out[j - distinct];
  }

  *meanSquares(shares: Float64Array): Task<Float64Array> {
    const { X, masks, directions, distinct } = this;
    const [rows, width] = X.shape;
    const outputs = directions.shape[1];
    const squares = new Float64Array(this.offsets[this.blocks.length]);
    const rowShares = outputs === 1 ? shares : new Float64Array(rows).map((_, row) => shares[row * outputs]);
    yield* new SubsetTables(X, masks).sumOpenRows(rowShares, true, squares);
    for (let unit = 0; unit < masks.gates; unit++) {
      const factor = normAt(directions.data, unit * outputs, outputs) ** 2;
      for (let j = unit * width; j < (unit + 1) * width; j++) squares[j] *= factor;
    }
    return squares.copyWithin(distinct, 0);
  }

  writeColumns(block: number, basis: Tensor | undefined, firstRow: number, rowScales: Float64Array, out: Tensor): void {
    const { masks, X, directions } = this;
    const { unit, first, sign } = this.blocks[block];
    const [width, outputs] = [X.shape[1], directions.shape[1]];
    const [size, count] = [out.shape[0], out.shape[1] / outputs];
    const { data, offset } = out;
    const step = out.stride[0];
    const start = firstRow / outputs;
    if (basis !== undefined) {
      multiplyInto(new Tensor(data, [size, count], [step, 1], offset), basis, transposed(rowRange(X, start, count)));
    }
    const source = basis === undefined ? X.data : data;
    const sourceStep = basis === undefined ? 1 : step;
    // Backwards, since the product with the basis stands where the first entries go.
    for (let i = count - 1; i >= 0; i--) {
      const open = sign * masks.bit(unit, start + i);
      const from = basis === undefined ? (start + i) * width + first : offset + i;
      for (let output = outputs - 1; output >= 0; output--) {
        const entry = i * outputs + output;
        const factor = open * directions.data[unit * outputs + output] * rowScales[firstRow + entry];
        for (let k = 0; k < size; k++) data[offset + entry + k * step] = factor * source[from + k * sourceStep];
      }
    }
  }
}
