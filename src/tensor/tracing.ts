/** What the tape shares with tensors, which know nothing else of it. */
export const tracing = {
  /** The bits of `Tensor.traces` whose gradients are recording. */
  recording: 0,
};
