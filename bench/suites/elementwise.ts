import * as cn from "convexnet";
import cwise from "cwise";
import ndarray from "ndarray";
import { compare, type Row, within } from "../harness.js";
import * as loops from "../peers/loops.js";
import { onnxCall } from "../peers/onnx.js";

const SHAPES = [
  [25, 40],
  [830, 610],
];

/** Each op, its formula in a and b, and its ONNX operator where onnxruntime-web has it in float64. */
const ENTRY_OPS: [string, (a: cn.Tensor, b: cn.Tensor) => cn.Tensor, string, string?][] = [
  ["add", cn.add, "a + b", "Add"],
  ["div", cn.div, "a / b", "Div"],
  ["mul by a number", (a) => cn.mul(a, 1.5), "a * 1.5"],
  ["square", cn.square, "a * a"],
  ["relu", cn.relu, "Math.max(a, 0)"],
  ["sqrt", (_, b) => cn.sqrt(b), "Math.sqrt(b)"],
  ["exp", cn.exp, "Math.exp(a)", "Exp"],
  ["log", (_, b) => cn.log(b), "Math.log(b)"],
  ["softplus", cn.softplus, "Math.max(a, 0) + Math.log1p(Math.exp(-Math.abs(a)))"],
  ["tanh", cn.tanh, "Math.tanh(a)"],
];

function cwiseCall(formula: string, a: cn.Tensor, b: cn.Tensor): () => Float64Array {
  const kernel = cwise({
    args: ["array", "array", "array"],
    body: new Function("out", "a", "b", `out = ${formula}`) as () => void,
  });
  const [x, y] = [a, b].map(({ data, shape }) => ndarray(data, [...shape]));
  return () => {
    const out = new Float64Array(a.size);
    kernel(ndarray(out, x.shape), x, y);
    return out;
  };
}

export default async function* suite(): AsyncIterable<Row> {
  const agree = within(1e-12);
  for (const [rows, columns] of SHAPES) {
    const input = `${rows}×${columns}`;
    const a = cn.randn([rows, columns], { seed: 1 });
    const b = cn.exp(cn.randn([rows, columns], { seed: 2 }));
    for (const [feature, op, formula, operator] of ENTRY_OPS) {
      const loop = loops.entryLoop(formula.replace(/\b([ab])\b/g, "$1[i]"));
      const peers = {
        "a hand-written loop": () => loop(a.data, b.data, rows, columns),
        "ndarray with cwise": cwiseCall(formula, a, b),
        ...(operator && { "onnxruntime-web": await onnxCall(operator, /\bb\b/.test(formula) ? [a, b] : [a]) }),
      };
      yield await compare({ feature, input, ours: () => op(a, b).data, peers, agree });
    }

    const [row, column] = [cn.randn([columns]), cn.randn([rows, 1])];
    const others: [string, () => cn.Tensor, typeof loops.addRow, cn.Tensor, Parameters<typeof onnxCall>][] = [
      ["add, broadcasting a row", () => cn.add(a, row), loops.addRow, row, ["Add", [a, row]]],
      ["mul, broadcasting a column", () => cn.mul(a, column), loops.scaleRows, column, ["Mul", [a, column]]],
      ["sum", () => cn.sum(a), loops.sumAll, a, ["ReduceSum", [a]]],
      ["sum over axis 0", () => cn.sum(a, 0), loops.sumColumns, a, ["ReduceSum", [a], { axes: [0] }]],
      ["max over axis 1", () => cn.max(a, 1), loops.maxOfRows, a, ["ReduceMax", [a], { axes: [1] }]],
      [
        "logSumExp over axis 1",
        () => cn.logSumExp(a, 1),
        loops.logSumExpOfRows,
        a,
        ["ReduceLogSumExp", [a], { axes: [1] }],
      ],
    ];
    for (const [feature, call, loop, other, graph] of others) {
      const peers = {
        "a hand-written loop": () => loop(a.data, other.data, rows, columns),
        "onnxruntime-web": await onnxCall(...graph),
      };
      yield await compare({ feature, input, ours: () => call().data, peers, agree });
    }
  }
}
