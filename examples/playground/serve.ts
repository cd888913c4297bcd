/** `npm run playground` writes the static page into out/playground, and serves it to this computer only. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { context } from "esbuild";
import { binarize, loadMnist } from "../support/mnist.js";

const FOLDER = resolve("out/playground");
const DIGITS = 6000;

/** Eight pixels a byte. */
function packedDigits(): Uint8Array {
  const { data } = binarize(loadMnist("train", 0, DIGITS).images);
  const bytes = new Uint8Array(data.length / 8);
  for (const [i, bit] of data.entries()) bytes[i >> 3] |= bit << (i & 7);
  return bytes;
}

async function serve(): Promise<void> {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, "digits.bin"), packedDigits());
  const bundler = await context({
    entryPoints: ["index.html", "style.css", "page/page.ts", "worker/worker.ts"].map((file) => join(__dirname, file)),
    loader: { ".html": "copy" },
    outdir: FOLDER,
    entryNames: "[name]",
    bundle: true,
    minify: true,
  });
  await bundler.rebuild();
  const { port } = await bundler.serve({ host: "127.0.0.1", servedir: FOLDER });
  console.log(`The playground is at http://127.0.0.1:${port}/ (Ctrl+C ends it). Any static host can serve ${FOLDER}.`);
}

serve();
