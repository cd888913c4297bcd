/** Model files. The baseline is what users write without them: JSON of the weights as nested arrays. */
import { abs, Icnn, loadModel, randn, readSafetensors, saveModel } from "convexnet";
import { compare, type Row, within } from "../harness.js";

function network(inputs: number, first: number, second: number): Icnn {
  return Icnn.fromWeights([
    { Wy: randn([first, inputs], { seed: 1 }) },
    { Wz: abs(randn([second, first], { seed: 2 })), Wy: randn([second, inputs], { seed: 3 }) },
    { Wz: abs(randn([1, second], { seed: 4 })) },
  ]);
}

function toJson(f: Icnn): string {
  return JSON.stringify(f.weights());
}

function open(saved: Uint8Array | string): Icnn {
  return typeof saved === "string" ? Icnn.fromWeights(JSON.parse(saved)) : loadModel(saved, Icnn);
}

export default async function* (): AsyncIterable<Row> {
  for (const [inputs, first, second] of [
    [4, 64, 64],
    [794, 600, 200],
  ]) {
    const f = network(inputs, first, second);
    const input = `${inputs}-${first}-${second} network`;
    const [bytes, json, points] = [saveModel(f), toJson(f), randn([3, inputs])];
    const agree = (ours: Icnn, theirs: Icnn): boolean => within(0)(ours.value(points), theirs.value(points));
    yield await compare<Uint8Array | string>({
      feature: "saveModel",
      input,
      ours: () => saveModel(f),
      peers: { JSON: () => toJson(f) },
      agree: (ours, theirs) => agree(open(ours), open(theirs)),
    });
    yield await compare({
      feature: "loadModel",
      input,
      ours: () => open(bytes),
      peers: { JSON: () => open(json) },
      agree,
    });
    yield await compare<ArrayLike<number>>({
      feature: "readSafetensors",
      input,
      ours: () => readSafetensors(bytes)["state.2.Wz"].data,
      peers: { JSON: () => JSON.parse(json)[2].Wz[0] },
      agree: within(0),
    });
  }
}
