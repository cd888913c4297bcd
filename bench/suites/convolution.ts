/** A convolution with both its gradients, beside tfjs, and beside a matrix product of as much arithmetic. */
import * as tf from "@tensorflow/tfjs-core";
import { conv2d, matmul, maxPool2d, randn, sum, type Tensor, tensor, transpose, valueAndGrad } from "convexnet";
import { compare, type Row, timeAll, within } from "../harness.js";
import { startTfjs, TFJS, toTfjs } from "../peers/tfjs.js";

const CASES: [
  count: number,
  channels: number,
  side: number,
  filters: number,
  size: number,
  stride: number,
  padding: number,
][] = [
  [64, 1, 28, 16, 5, 1, 0],
  [64, 16, 12, 32, 5, 1, 0],
  [16, 16, 28, 16, 3, 1, 1],
  [8, 32, 33, 48, 3, 2, 1],
  [4, 64, 16, 64, 3, 1, 1],
];

/** tfjs keeps the channels last. */
const channelsLast = (images: Tensor): tf.Tensor4D => toTfjs(tensor(transpose(images, [0, 2, 3, 1]))) as tf.Tensor4D;

export default async function* suite(): AsyncIterable<Row> {
  await startTfjs();
  const matrix = randn([256, 256]);
  for (const [count, channels, side, filters, size, stride, padding] of CASES) {
    const [x, W] = [randn([count, channels, side, side]), randn([filters, channels, size, size], { seed: 1 })];
    const [tfX, tfW] = [channelsLast(x), toTfjs(tensor(transpose(W, [2, 3, 1, 0]))) as tf.Tensor4D];
    const forward = (): Tensor => conv2d(x, W, { stride, padding });
    const both = valueAndGrad(([x, W]: Tensor[]) => sum(conv2d(x, W, { stride, padding })));
    const theirs = (): tf.Tensor4D => tf.conv2d(tfX, tfW, stride, padding);
    const [product, ...own] = await timeAll<unknown>([() => matmul(matrix, matrix), forward, () => both([x, W])]);
    const ideal = (product.ms * forward().size * channels * size * size) / 256 ** 3;
    const [ofForward, ofBoth] = [ideal / own[0].ms, (3 * ideal) / own[1].ms].map((share) => (100 * share).toFixed(0));
    yield await compare<Tensor | Float32Array>({
      feature: "conv2d",
      input: `${count}×${channels}×${side}×${side}, ${filters} filters of ${size}×${size}, stride ${stride}`,
      ours: forward,
      peers: { [TFJS]: () => tf.tidy(() => theirs().dataSync() as Float32Array) },
      agree: (ours, other) => within(1e-4)(tensor(transpose(ours as Tensor, [0, 2, 3, 1])).data, other as Float32Array),
      note: `${ofForward}% of matmul's rate; ${ofBoth}% with both gradients, of which tfjs wasm lacks the filters'`,
    });
  }
  const images = randn([64, 16, 24, 24]);
  const theirs = channelsLast(images);
  yield await compare<Tensor | Float32Array>({
    feature: "maxPool2d",
    input: "64×16×24×24, by 2",
    ours: () => maxPool2d(images, 2),
    peers: { [TFJS]: () => tf.tidy(() => tf.maxPool(theirs, 2, 2, "valid").dataSync() as Float32Array) },
    agree: (ours, other) => within(1e-6)(tensor(transpose(ours as Tensor, [0, 2, 3, 1])).data, other as Float32Array),
  });
}
