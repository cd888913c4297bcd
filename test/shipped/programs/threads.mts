/** A user's program with work that is large enough for threads. */
import { configure, engineInfo, matmul, randn } from "convexnet";

/** Long enough for a worker to start, or to report that it cannot. */
const START_MS = 500;

export async function threads() {
  const a = randn([400, 400]);
  configure({ threads: 1 });
  const alone = matmul(a, a).data;
  configure({ threads: 2 });
  let isIdentical = true;
  for (const deadline = Date.now() + START_MS; Date.now() < deadline; ) {
    isIdentical &&= matmul(a, a).data.every((value, i) => value === alone[i]);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  return { ...engineInfo(), isIdentical };
}
