import { configure, matmul, randn } from "convexnet";
import { compare, type Row, within } from "../harness.js";

function onTwoThreads(feature: string, input: string, call: () => ArrayLike<number>): Promise<Row> {
  const on = (threads: number) => (): ArrayLike<number> => {
    configure({ threads });
    return call();
  };
  const peers = { "one thread": on(1) };
  return compare({ feature: `${feature}, two threads`, input, ours: on(2), peers, agree: within(0) });
}

export default async function* suite(): AsyncIterable<Row> {
  for (const side of [1024, 600, 150]) {
    const [a, b] = [1, 2].map((seed) => randn([side, side], { seed }));
    yield await onTwoThreads("matmul", `${side}×${side}`, () => matmul(a, b).data);
  }
}
