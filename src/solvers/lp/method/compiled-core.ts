/** The core as WebAssembly, which runs its sparse loops about three times as fast as JavaScript does. */

import { Budget } from "../../../common/budget.js";
import { bytesOf } from "../../../common/embedded.js";
import type { Job } from "../core/job.js";
import { BUILD } from "./build.generated.js";

/** A WebAssembly memory never shrinks, so an instance whose memory has grown beyond this is not kept. */
const MOST_BYTES_KEPT = 1 << 25;

/** See assembly/index.ts. Arrays are given by their addresses. */
interface Exports {
  memory: WebAssembly.Memory;
  clear(): void;
  floats(length: number): number;
  integers(length: number): number;
  solve(...job: number[]): number;
}

class Instance {
  private readonly exports: Exports;
  private budget = new Budget();
  private floats = new Float64Array(0);
  private integers = new Int32Array(0);

  constructor(module: WebAssembly.Module) {
    const budget = { isSpent: () => this.budget.isSpent(), countIteration: () => this.budget.countIteration() };
    const outOfMemory = () => {
      throw new RangeError("the linear program and its factors need more than 2 GiB");
    };
    this.exports = new WebAssembly.Instance(module, { budget, memory: { outOfMemory } }).exports as unknown as Exports;
  }

  get isLarge(): boolean {
    return this.floats.byteLength > MOST_BYTES_KEPT;
  }

  /** Growing the memory empties the views of it. */
  private renewViews(): void {
    if (this.floats.length > 0) return;
    this.floats = new Float64Array(this.exports.memory.buffer);
    this.integers = new Int32Array(this.exports.memory.buffer);
  }

  private putFloats(array: Float64Array): number {
    const address = this.exports.floats(array.length);
    this.renewViews();
    this.floats.set(array, address >>> 3);
    return address;
  }

  private putIntegers(array: Int32Array): number {
    const address = this.exports.integers(array.length);
    this.renewViews();
    this.integers.set(array, address >>> 2);
    return address;
  }

  solve(job: Job, budget: Budget): number {
    const { exports } = this;
    const variables = job.rows + job.columns;
    this.budget = budget;
    exports.clear();
    const basis = this.putIntegers(job.basis);
    const primal = exports.floats(variables);
    const dual = exports.floats(variables);
    const ray = exports.floats(variables);
    const status = exports.solve(
      job.rows,
      job.columns,
      this.putIntegers(job.starts),
      this.putIntegers(job.indices),
      this.putFloats(job.values),
      this.putFloats(job.cost),
      this.putFloats(job.lower),
      this.putFloats(job.upper),
      basis,
      primal,
      dual,
      ray,
      +job.isWarm,
      job.tolerance,
    );
    this.renewViews();
    const { floats, integers } = this;
    for (let j = 0; j < variables; j++) {
      job.basis[j] = integers[(basis >>> 2) + j];
      job.primal[j] = floats[(primal >>> 3) + j];
      job.dual[j] = floats[(dual >>> 3) + j];
      job.ray[j] = floats[(ray >>> 3) + j];
    }
    return status;
  }
}

/** Null once the host has refused it. */
let compiled: WebAssembly.Module | null | undefined;
let spare: Instance | undefined;

function newInstance(): Instance | undefined {
  if (compiled === null) return undefined;
  try {
    compiled ??= new WebAssembly.Module(bytesOf(BUILD));
    return new Instance(compiled);
  } catch {
    compiled ??= null;
    return undefined;
  }
}

/** As `Simplex.solve`, to the last bit; or undefined if the host lacks or refuses WebAssembly. */
export function solveCompiled(job: Job, budget: Budget): number | undefined {
  const instance = spare ?? newInstance();
  // While it is in use it is not spare, since a progress callback may throw or start another solve.
  spare = undefined;
  const status = instance?.solve(job, budget);
  if (!instance?.isLarge) spare = instance;
  return status;
}
