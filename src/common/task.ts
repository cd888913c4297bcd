/**
 * A long computation. It yields every few milliseconds: its progress, or nothing if it has no news. It owns all its
 * state, and frees what it has reserved in a `finally`, which the drivers run when they stop early.
 */
export type Task<Result, Progress = never> = Generator<Progress | undefined, Result, void>;

/** How long a task runs before the event loop gets a turn: about one frame. */
const SLICE_MS = 15;

/** Runs a task to its end. */
export function runTask<Result, Progress>(
  task: Task<Result, Progress>,
  onProgress?: (progress: Progress) => void,
): Result {
  try {
    for (;;) {
      const step = task.next();
      if (step.done) return step.value;
      if (step.value !== undefined) onProgress?.(step.value);
    }
  } finally {
    task.return(undefined as Result);
  }
}

/** Resolves after one turn of the event loop. Unlike a timer, a message is not slowed in a hidden tab. */
function nextTurn(): Promise<void> {
  // Node 22 loads its HTTP client for the first message event, which takes long and fails without WebAssembly.
  if (typeof setImmediate === "function") return new Promise((resolve) => setImmediate(resolve));
  // jsdom has neither.
  if (typeof MessageChannel !== "function") return new Promise((resolve) => setTimeout(resolve));
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(undefined);
  });
}

/** Runs a task to its end while the event loop stays alive. An aborted `signal` rejects with its reason. */
export async function runTaskAsync<Result, Progress>(
  task: Task<Result, Progress>,
  onProgress?: (progress: Progress) => void,
  signal?: AbortSignal,
): Promise<Result> {
  try {
    // The first pause follows the first step, so that even a short task can be aborted.
    for (let pauseAt = 0; ; ) {
      signal?.throwIfAborted();
      const step = task.next();
      if (step.done) return step.value;
      if (step.value !== undefined) onProgress?.(step.value);
      if (performance.now() >= pauseAt) {
        await nextTurn();
        pauseAt = performance.now() + SLICE_MS;
      }
    }
  } finally {
    task.return(undefined as Result);
  }
}

/** `task`, with its progress told in other terms. */
export function* mapProgress<Result, From, To>(
  task: Task<Result, From>,
  convert: (progress: From) => To | undefined,
): Task<Result, To> {
  try {
    for (;;) {
      const step = task.next();
      if (step.done) return step.value;
      yield step.value === undefined ? undefined : convert(step.value);
    }
  } finally {
    task.return(undefined as Result);
  }
}
