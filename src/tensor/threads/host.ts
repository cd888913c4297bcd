/** How each host starts a worker. Workers are built from text, so there is no file to serve or to bundle. */

import { cpuQuota, freeAddressSpace, HEADROOM } from "../../common/linux.js";

export interface WorkerHandle {
  terminate(): unknown;
}

export interface Host {
  cores: number;
  /** A worker ends after this long without a job, and another starts when there is work again. */
  idleMs: number;
  /** Whether so many more workers can start. */
  hasRoomFor(workers: number): boolean;
  /** Starts a worker that calls the function whose source is `main` with `data`. It never keeps the process alive. */
  spawn(main: string, data: unknown, onError: () => void): WorkerHandle;
}

function nodeHost(): Host {
  return {
    cores: Math.min(process.getBuiltinModule("node:os").availableParallelism(), Math.max(1, Math.floor(cpuQuota()))),
    idleMs: 1000,
    hasRoomFor: (workers) => freeAddressSpace() >= workers * HEADROOM,
    spawn(main, data, onError) {
      const { Worker } = process.getBuiltinModule("node:worker_threads");
      const source = `(${main})(process.getBuiltinModule("node:worker_threads").workerData)`;
      // The parent's flags and NODE_OPTIONS would make each worker load the parent's preloads.
      const worker = new Worker(source, { eval: true, workerData: data, execArgv: [], env: {} });
      worker.on("error", onError).unref();
      return worker;
    },
  };
}

function browserHost(): Host {
  return {
    cores: navigator.hardwareConcurrency,
    // A browser starts no worker during a synchronous call, so one that has ended would be missed for a whole fit. It
    // ends them all with the worker that started them.
    idleMs: Number.POSITIVE_INFINITY,
    hasRoomFor: () => true,
    spawn(main, data, onError) {
      const source = `onmessage = (event) => (${main})(event.data)`;
      const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
      worker.onerror = (event) => {
        event.preventDefault();
        onError();
      };
      worker.postMessage(data);
      return worker;
    },
  };
}

/** The host, if a synchronous call may wait for workers here: in Node, and in a cross-origin-isolated worker. */
export function findHost(): Host | undefined {
  if (typeof globalThis.process?.getBuiltinModule === "function") return nodeHost();
  return globalThis.crossOriginIsolated && "DedicatedWorkerGlobalScope" in globalThis ? browserHost() : undefined;
}
