import type { Kernels } from "../kernels/kernels.js";
import { engine, type Site } from "../memory/engine.js";
import type { Tensor } from "../tensor.js";

/** The least work for each thread, in multiply-adds: some 30 µs, against a few µs to hand a job over. */
const WORK_PER_THREAD = 250_000;
/** The work, about 10 ms of it, that must have come along before it pays to start the workers. */
const WORK_BEFORE_START = 100_000_000;
/** Parts begin at multiples of a cache line's entries. */
const ALIGNMENT = 8;

let splittableWork = 0;

/** Whether `split` may use threads for this much work, which must then be in the engine's own heap. */
export function isWorthSplitting(work: number): boolean {
  return work >= 2 * WORK_PER_THREAD && engine().threads > 1;
}

/**
 * Runs a kernel over `count` independent outputs, split over the threads if `work` (in multiply-adds, or their time)
 * is large. `argumentsOf(first, length)` gives the call for one part. An output must not depend on where the parts
 * begin, so that results do not depend on the number of threads.
 */
export function split<Name extends keyof Kernels>(
  name: Name,
  count: number,
  work: number,
  argumentsOf: (first: number, length: number) => Parameters<Kernels[Name]>,
  site: Site = engine(),
): void {
  const { pool } = engine();
  const threads = site === engine() ? engine().threads : 1;
  const parts = Math.min(threads, Math.floor(work / WORK_PER_THREAD), Math.floor(count / ALIGNMENT));
  if (parts > 1) splittableWork += work;
  if (pool === undefined || parts <= 1 || splittableWork < WORK_BEFORE_START) {
    Reflect.apply(site.kernels[name], undefined, argumentsOf(0, count));
    return;
  }
  const boundary = (part: number): number =>
    part === parts ? count : Math.round((count * part) / parts / ALIGNMENT) * ALIGNMENT;
  const jobs: number[][] = [];
  for (let part = 0; part < parts; part++) jobs.push(argumentsOf(boundary(part), boundary(part + 1) - boundary(part)));
  pool.run(name, jobs);
}

/** The arguments of a kernel for one part, where `at` gives the index of an operand. */
export type PartArguments<Name extends keyof Kernels> = (
  first: number,
  length: number,
  at: (operand: Tensor) => number,
) => Parameters<Kernels[Name]>;

/** As `split` if all the operands are in the heap. Otherwise the kernel of `onOwnArrays` runs on them where they are. */
export function splitOrRunInPlace<Name extends keyof Kernels>(
  name: Name,
  count: number,
  work: number,
  operands: readonly Tensor[],
  onOwnArrays: () => Record<Name, (...parameters: never[]) => unknown>,
  argumentsOf: PartArguments<Name>,
): void {
  if (operands.every(({ address }) => address >= 0)) {
    split(name, count, work, (first, length) => argumentsOf(first, length, (x) => x.address + x.offset));
  } else {
    Reflect.apply(
      onOwnArrays()[name],
      undefined,
      argumentsOf(0, count, (x) => x.offset),
    );
  }
}
