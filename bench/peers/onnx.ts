/** onnxruntime-web on float64 graphs of one node, on one thread. */
import type { Tensor } from "convexnet";
import * as ort from "onnxruntime-web";
import { Writer } from "protobufjs/minimal";

/** A protocol buffer message: each field's number and value, as onnx.proto gives them. */
type Message = [field: number, value: number | string | Message][];

const DOUBLE = 11;
const ATTRIBUTE_INT = 2;
const ATTRIBUTE_INTS = 7;

function encode(message: Message): Uint8Array {
  const writer = Writer.create();
  for (const [field, value] of message) {
    if (typeof value === "number") writer.uint32(field << 3).int64(value);
    else writer.uint32((field << 3) | 2).bytes(typeof value === "string" ? Buffer.from(value) : encode(value));
  }
  return writer.finish();
}

function valueInfo(name: string, shape?: readonly number[]): Message {
  const dimensions: Message = shape ? [[2, shape.map((length) => [1, [[1, length]]])]] : [];
  return [
    [1, name],
    [2, [[1, [[1, DOUBLE], ...dimensions]]]],
  ];
}

/** A call that runs the operator on row-major `inputs`. The session is built once, outside the timing. */
export async function onnxCall(
  operator: string,
  inputs: Tensor[],
  attributes: Record<string, number | number[]> = {},
): Promise<() => Promise<Float64Array>> {
  const names = inputs.map((_, i) => `input${i}`);
  const node: Message = [...names.map((name): Message[0] => [1, name]), [2, "output"], [4, operator]];
  for (const [name, value] of Object.entries(attributes)) {
    const fields: Message = Array.isArray(value) ? value.map((item) => [8, item]) : [[3, value]];
    node.push([5, [[1, name], ...fields, [20, Array.isArray(value) ? ATTRIBUTE_INTS : ATTRIBUTE_INT]]]);
  }
  const graph: Message = [
    [1, node],
    [2, operator],
    ...inputs.map(({ shape }, i): Message[0] => [11, valueInfo(names[i], shape)]),
    [12, valueInfo("output")],
  ];
  ort.env.wasm.numThreads = 1;
  const model = encode([
    [1, 7],
    [7, graph],
    [8, [[2, 12]]],
  ]);
  const session = await ort.InferenceSession.create(model, { logSeverityLevel: 4 });
  const feeds = Object.fromEntries(
    inputs.map(({ data, shape }, i) => [names[i], new ort.Tensor("float64", data, shape)]),
  );
  return async () => (await session.run(feeds)).output.data as Float64Array;
}
