import { setThreadsCount } from "@tensorflow/tfjs-backend-wasm";
import * as tf from "@tensorflow/tfjs-core";
// In Node, the layers package is what registers the gradients.
import "@tensorflow/tfjs-layers";
import type { Tensor } from "convexnet";

export const TFJS = "tfjs wasm (float32)";

/** Puts tfjs on its WebAssembly back end, on one thread and without its run-time checks. */
export async function startTfjs(): Promise<void> {
  setThreadsCount(1);
  tf.enableProdMode();
  if (!(await tf.setBackend("wasm"))) throw new Error("tfjs could not start its wasm back end");
}

/** A float32 copy of a row-major tensor. */
export function toTfjs({ data, shape }: Tensor): tf.Tensor {
  return tf.tensor(Float32Array.from(data), [...shape]);
}
