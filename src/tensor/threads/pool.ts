/**
 * Workers that run kernels on the shared heap. The caller posts jobs to a table in the heap, and every thread, the
 * caller too, claims them one by one. So a worker that is slow to start, or never does, holds nothing up.
 */
import { SCRATCH_SIZE } from "../assembly/codes.js";
import type { Kernels } from "../kernels/kernels.js";
import { JOBS_START, MAX_THREADS, WORKER_SCRATCH_START } from "../kernels/layout.js";
import type { Wasm } from "../kernels/wasm.js";
import type { Host, WorkerHandle } from "./host.js";

// A job's record, in float64 entries: the kernel's number, the number of arguments, and the arguments.
const RECORD_SIZE = 24;
const RECORDS_START = JOBS_START + 2 * MAX_THREADS;
// The control words: one state a job, then a count of postings, which idle workers watch, then one word a worker,
// which is 1 from its start until it ends for lack of work.
const POSTINGS = MAX_THREADS;
const IS_ALIVE = POSTINGS + 1;
const [DONE, READY, CLAIMED] = [0, 1, 2];

/** Waking a thread costs more than a short gap between jobs, so threads watch for a while before they sleep. */
const SPINS = 50_000;
/** A job takes well under a second. Counting short waits, not the clock, lets a suspended process go on. */
const WAIT_MS = 50;
const MAX_WAITS = 100;

/** Text, not a function, so that no bundler, minifier or coverage tool changes what the worker runs. */
const WORKER_MAIN = `({ module, memory, names, index, idleMs }) => {
  const kernels = new WebAssembly.Instance(module, { env: { memory } }).exports;
  kernels.setScratch(${WORKER_SCRATCH_START} + index * ${SCRATCH_SIZE});
  const heap = new Float64Array(memory.buffer);
  const control = new Int32Array(memory.buffer, ${8 * JOBS_START});
  for (;;) {
    const seen = Atomics.load(control, ${POSTINGS});
    for (let job = 0; job < ${MAX_THREADS}; job++) {
      if (control[job] !== ${READY} || Atomics.compareExchange(control, job, ${READY}, ${CLAIMED}) !== ${READY}) continue;
      const record = ${RECORDS_START} + job * ${RECORD_SIZE};
      kernels[names[heap[record]]].apply(null, heap.subarray(record + 2, record + 2 + heap[record + 1]));
      Atomics.store(control, job, ${DONE});
      Atomics.notify(control, job);
    }
    for (let spin = 0; spin < ${SPINS} && Atomics.load(control, ${POSTINGS}) === seen; spin++);
    if (Atomics.wait(control, ${POSTINGS}, seen, idleMs) === "timed-out") break;
  }
  Atomics.store(control, ${IS_ALIVE} + index, 0);
}`;

/** A worker stopped in the middle of a job, so the job's outputs are spoilt. */
export class WorkerLostError extends Error {
  constructor() {
    super("a worker thread died during this call; the engine goes on with one thread, so the call can be repeated");
  }
}

export class Pool {
  /** False for good once a worker has failed. */
  isUsable = true;
  private readonly workers: WorkerHandle[] = [];
  private readonly heap: Float64Array;
  private readonly control: Int32Array;
  private readonly names: string[];

  constructor(
    private readonly host: Host,
    private readonly wasm: Wasm,
  ) {
    this.heap = new Float64Array(wasm.memory.buffer);
    this.control = new Int32Array(wasm.memory.buffer, 8 * JOBS_START, IS_ALIVE + MAX_THREADS);
    this.names = Object.keys(wasm.kernels);
  }

  /** Calls one kernel with each list of arguments, on one thread a list, and returns when all calls have. */
  run(name: keyof Kernels, jobs: number[][]): void {
    const { control, heap } = this;
    this.grow(jobs.length - 1);
    for (const [job, args] of jobs.entries()) {
      heap.set([this.names.indexOf(name), args.length, ...args], RECORDS_START + job * RECORD_SIZE);
      Atomics.store(control, job, READY);
    }
    Atomics.add(control, POSTINGS, 1);
    Atomics.notify(control, POSTINGS, jobs.length - 1);

    // The workers claim from the front and the caller from the back, so each tends to meet the data in its own cache.
    for (let job = jobs.length - 1; job >= 0; job--) {
      if (Atomics.compareExchange(control, job, READY, DONE) === READY) {
        Reflect.apply(this.wasm.kernels[name], undefined, jobs[job]);
      }
    }
    for (let job = 0; job < jobs.length; job++) this.await(job);
  }

  private await(job: number): void {
    const { control } = this;
    for (let spin = 0; spin < SPINS && Atomics.load(control, job) !== DONE; spin++);
    for (let waits = 0; Atomics.load(control, job) !== DONE; waits++) {
      if (waits === MAX_WAITS) {
        this.close();
        throw new WorkerLostError();
      }
      Atomics.wait(control, job, CLAIMED, WAIT_MS);
    }
  }

  private grow(count: number): void {
    const { control, host, names } = this;
    const { module, memory } = this.wasm;
    try {
      for (let index = 0; index < count && this.isUsable; index++) {
        if (Atomics.exchange(control, IS_ALIVE + index, 1) === 1) continue;
        const data = { module, memory, names, index, idleMs: host.idleMs };
        // Those that were started just before may not have taken their share yet.
        if (host.hasRoomFor(count)) this.workers[index] = host.spawn(WORKER_MAIN, data, () => this.close());
        else this.close();
      }
    } catch {
      this.close();
    }
  }

  private close(): void {
    this.isUsable = false;
    for (const worker of this.workers.splice(0)) worker.terminate();
  }
}
