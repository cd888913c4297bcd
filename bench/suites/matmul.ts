import { matmul, randn, type Tensor, transpose } from "convexnet";
import { compare, type Row, within } from "../harness.js";
import { onnxCall } from "../peers/onnx.js";

/** m, k, n, and which operands are stored transposed. */
const CASES: [number, number, number, ("A" | "B" | "A and B")?][] = [
  [16, 16, 16],
  [128, 128, 128],
  [512, 512, 512],
  [512, 512, 512, "A"],
  [512, 512, 512, "B"],
  [1024, 1024, 1024],
  [1024, 1024, 1024, "A and B"],
  [131, 157, 149],
  [701, 333, 517],
  [20000, 30, 7],
  [6, 5000, 45],
  [3000, 4, 200],
  [90, 70, 1],
  [1500, 1100, 1],
  [1500, 1100, 1, "A"],
];

export default async function* suite(): AsyncIterable<Row> {
  for (const [m, k, n, flipped] of CASES) {
    const [transA, transB] = ["A", "B"].map((name) => (flipped?.includes(name) ? 1 : 0));
    const stored = [randn(transA ? [k, m] : [m, k], { seed: 1 }), randn(transB ? [n, k] : [k, n], { seed: 2 })];
    const operand = (index: number, isFlipped: number): Tensor =>
      isFlipped ? transpose(stored[index]) : stored[index];
    const peer = flipped ? await onnxCall("Gemm", stored, { transA, transB }) : await onnxCall("MatMul", stored);
    yield await compare({
      feature: "matmul",
      input: `${m}×${k} by ${k}×${n}${flipped ? `, ${flipped} transposed` : ""}`,
      ours: () => matmul(operand(0, transA), operand(1, transB)).data,
      peers: { "onnxruntime-web": peer },
      agree: within(1e-12),
    });
  }
}
