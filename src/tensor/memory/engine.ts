/** The heap and the kernels in use. Nothing is set up before the first call that needs it. */
import * as v from "valibot";
import { choice } from "../../common/backend.js";
import { readOptions, wholeNumber } from "../../common/options.js";
import type { Kernels } from "../kernels/kernels.js";
import { ENTRIES_PER_PAGE, type HeapPlan, MAX_THREADS, mainHeap, PLAIN_HEAP, STAGING_HEAP } from "../kernels/layout.js";
import { plainKernels } from "../kernels/plain.js";
import { loadWasm, type Wasm } from "../kernels/wasm.js";
import type { Tensor } from "../tensor.js";
import { findHost, type Host } from "../threads/host.js";
import { Pool } from "../threads/pool.js";

/** The argument of `configure`. What is left out stays as it is. */
export interface EngineOptions {
  /** `"simd"` (the default) runs WebAssembly kernels where the host allows them; `"js"` runs plain ones. */
  backend?: "simd" | "js";
  /** The most threads for large work, the caller's included. Default: the cores that the process may use. At most 16 are used. */
  threads?: number;
}

/** What the engine really uses, which is less than was asked for on a host that does not allow it. */
export interface EngineInfo {
  /** `"js"` also where the host lacks or refuses WebAssembly. */
  backend: "simd" | "js";
  /** Whether the kernels use relaxed SIMD's fused multiply-add. */
  fma: boolean;
  /** The number of threads that large work is split over. */
  threads: number;
}

/** @internal A heap, and the kernels that work on it. */
export class Site {
  readonly heap: Float64Array;
  private readonly plain: Kernels;

  constructor(
    readonly plan: HeapPlan,
    readonly wasm: Wasm | undefined,
  ) {
    this.heap = wasm ? new Float64Array(wasm.memory.buffer) : new Float64Array(plan.pages * ENTRIES_PER_PAGE);
    this.plain = plainKernels(this.heap);
  }

  get isSimd(): boolean {
    return this.kernels !== this.plain;
  }

  get kernels(): Kernels {
    return (choice.backend === "simd" && this.wasm?.kernels) || this.plain;
  }
}

/** The site that holds the arena, and that threads share. */
class Engine extends Site {
  readonly pool: Pool | undefined;
  /** Where work runs that needs neither the arena nor the threads: copies to unshared memory are twice as quick. */
  readonly staging: Site;
  wantedThreads: number;

  constructor(host: Host | undefined) {
    const plan = mainHeap();
    const wasm = loadWasm(plan.pages, host !== undefined);
    super(wasm ? plan : PLAIN_HEAP, wasm);
    this.pool = host && wasm && new Pool(host, wasm);
    const unshared = this.pool && loadWasm(STAGING_HEAP.pages, false);
    this.staging = unshared ? new Site(STAGING_HEAP, unshared) : this;
    this.wantedThreads = host?.cores ?? 1;
  }

  get threads(): number {
    return this.isSimd && this.pool?.isUsable ? Math.min(this.wantedThreads, MAX_THREADS) : 1;
  }
}

let current: Engine | undefined;

/** @internal */
export function engine(): Engine {
  current ??= new Engine(findHost());
  return current;
}

/** @internal The site for work on one thread with these operands. */
export function siteFor(a: Tensor, b: Tensor, c: Tensor): Site {
  // An address is negative outside the heap, and so is the conjunction of such addresses.
  return (a.address & b.address & c.address) < 0 ? engine().staging : engine();
}

/** Chooses the kernels and the number of threads for all later calls. */
export function configure(options?: EngineOptions): void {
  const schema = v.strictObject({
    backend: v.optional(v.picklist(["simd", "js"])),
    threads: v.optional(wholeNumber(1)),
  });
  const { backend, threads } = readOptions(schema, options);
  choice.backend = backend ?? choice.backend;
  if (threads !== undefined) engine().wantedThreads = threads;
}

/** The kernels and the number of threads in use. */
export function engineInfo(): EngineInfo {
  const { isSimd, wasm, threads } = engine();
  return { backend: isSimd ? "simd" : "js", fma: isSimd && wasm?.fma === true, threads };
}
