/** The heap and the kernels in use. Nothing is set up before the first call that needs it. */
import * as v from "valibot";
import type { Kernels } from "./kernels/kernels.js";
import { plainKernels } from "./kernels/plain.js";
import { loadWasm, type Wasm } from "./kernels/wasm.js";
import { ENTRIES_PER_PAGE, HEAP_PAGES, MAX_THREADS } from "./layout.js";
import { readOptions, wholeNumber } from "./options.js";
import { findHost } from "./threads/host.js";
import { Pool } from "./threads/pool.js";

/** The argument of `configure`. What is left out stays as it is. */
export interface EngineOptions {
  /** `"simd"` (the default) runs WebAssembly kernels where the host allows them; `"js"` runs plain ones. */
  backend?: "simd" | "js";
  /** The most threads for large work, the caller's included. Default: the machine's cores. At most 16 are used. */
  threads?: number;
}

/** What the engine really uses, which is less than was asked for on a host that does not allow it. */
export interface EngineInfo {
  backend: "simd" | "js";
  /** Whether the kernels use relaxed SIMD's fused multiply-add. */
  fma: boolean;
  /** The number of threads that large work is split over. */
  threads: number;
}

class Engine {
  readonly heap: Float64Array;
  readonly wasm: Wasm | undefined;
  readonly pool: Pool | undefined;
  private readonly plain: Kernels;
  kernels: Kernels;
  wantedThreads: number;

  constructor() {
    const host = findHost();
    this.wasm = loadWasm(host !== undefined);
    this.heap = this.wasm ? new Float64Array(this.wasm.memory.buffer) : new Float64Array(HEAP_PAGES * ENTRIES_PER_PAGE);
    this.pool = host && this.wasm && new Pool(host, this.wasm);
    this.plain = plainKernels(this.heap);
    this.kernels = this.wasm?.kernels ?? this.plain;
    this.wantedThreads = host?.cores ?? 1;
  }

  get isSimd(): boolean {
    return this.kernels !== this.plain;
  }

  get threads(): number {
    return this.isSimd && this.pool?.isUsable ? Math.min(this.wantedThreads, MAX_THREADS) : 1;
  }

  useBackend(backend: "simd" | "js"): void {
    this.kernels = (backend === "simd" && this.wasm?.kernels) || this.plain;
  }
}

let current: Engine | undefined;

/** @internal */
export function engine(): Engine {
  current ??= new Engine();
  return current;
}

/** Chooses the kernels and the number of threads for all later calls. */
export function configure(options?: EngineOptions): void {
  const schema = v.strictObject({
    backend: v.optional(v.picklist(["simd", "js"])),
    threads: v.optional(wholeNumber(1)),
  });
  const { backend, threads } = readOptions(schema, options);
  if (backend !== undefined) engine().useBackend(backend);
  if (threads !== undefined) engine().wantedThreads = threads;
}

/** The kernels and the number of threads in use. */
export function engineInfo(): EngineInfo {
  const { isSimd, wasm, threads } = engine();
  return { backend: isSimd ? "simd" : "js", fma: isSimd && wasm?.fma === true, threads };
}
