/** MPS text in and out. glpk.js exposes no reader or writer, so the peer is highs. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { formatMps, parseMps } from "convexnet";
import loadHighs from "highs";
import { type Context, compare, type Row, within } from "../harness.js";

/** Shipping from each of `side` depots to each of `side` shops, in free format with long names and numbers. */
function transportText(side: number): string {
  const places = Array.from({ length: side }, (_, i) => i);
  const routes = places.flatMap((i) =>
    places.map(
      (j) => ` ship(${i},${j}) cost ${2 + Math.sin(i * side + j)} depot(${i}) 1\n ship(${i},${j}) shop(${j}) 1`,
    ),
  );
  const rows = places.map((i) => ` L depot(${i})\n G shop(${i})`);
  const limits = places.map((i) => ` rhs depot(${i}) 12 shop(${i}) 10`);
  return ["NAME transport", "ROWS", " N cost", ...rows, "COLUMNS", ...routes, "RHS", ...limits, "ENDATA", ""].join(
    "\n",
  );
}

export default async function* ({ dataFolder }: Context): AsyncIterable<Row> {
  const highs = await loadHighs();
  const netlib = (name: string): string =>
    gunzipSync(readFileSync(join(dataFolder, "netlib/feasible", `${name}.mps.gz`))).toString();
  const texts = {
    afiro: netlib("afiro"),
    pilot87: netlib("pilot87"),
    "transport, 10,000 columns": transportText(100),
    "transport, 100,000 columns": transportText(316),
  };
  const model = highs.createModel();
  model.options.set({ output_flag: false });
  for (const [input, text] of Object.entries(texts)) {
    yield await compare<() => ArrayLike<number>>({
      feature: "parseMps",
      input,
      ours: () => {
        const { c } = parseMps(text);
        return () => c;
      },
      peers: {
        highs: () => {
          model.readModel({ format: "mps", data: text });
          return () => model.getModel().colCost;
        },
      },
      agree: (ours, theirs) => within(0)(ours(), theirs()),
    });
    const program = parseMps(text);
    const costs = (written: string | Uint8Array): Float64Array => parseMps(Buffer.from(written).toString()).c;
    yield await compare<string | Uint8Array>({
      feature: "formatMps",
      input,
      ours: () => formatMps(program),
      peers: { highs: () => model.exportModel("mps") },
      agree: (ours, theirs) => within(1e-9)(costs(ours), costs(theirs)),
    });
  }
  model.dispose();
}
