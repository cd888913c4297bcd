/** The package as a page gets it: bundled by esbuild with no configuration, and run in Chromium. */
import { once } from "node:events";
import { createServer } from "node:http";
import { launchChromium } from "./chromium.js";
import { expectSameAnswers, Project } from "./project.js";

const ISOLATED = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
const policy = (sources) => ({ "Content-Security-Policy": `default-src ${sources}` });
const RUN_BOTH = `import { tour } from "./tour.mts"; import { threads } from "./threads.mts";
  const finished = tour().then(async ({ answers }) => ({ answers, engine: await threads() }));`;

const project = new Project();
let browser;
let scripts;
let reference;

beforeAll(async () => {
  project.install();
  scripts = {
    "/main.js": project.bundle(`${RUN_BOTH} globalThis.finished = finished;`),
    "/starter.js": `const worker = new Worker("worker.js");
      globalThis.finished = new Promise((resolve) => { worker.onmessage = ({ data }) => resolve(data); });`,
    "/worker.js": project.bundle(`${RUN_BOTH} finished.catch(String).then((result) => postMessage(result));`),
  };
  project.write("both.cjs", project.bundle(`${RUN_BOTH} finished.then((r) => console.log(JSON.stringify(r)));`));
  reference = JSON.parse(project.run(process.execPath, "both.cjs")).answers;
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  project.remove();
});

/** What a page with this script and these headers finds. */
async function visit(script, headers) {
  const server = createServer(({ url }, response) => {
    response.writeHead(200, { ...headers, "Content-Type": url in scripts ? "text/javascript" : "text/html" });
    response.end(scripts[url] ?? `<script src="${script}"></script>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage();
  try {
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    return await page.evaluate("finished");
  } finally {
    await page.close();
    server.close();
  }
}

test.each([
  ["a page's main thread stays on one thread, though isolated", "main.js", ISOLATED, "simd", 1],
  ["a policy that allows WebAssembly but not eval", "main.js", policy("'self' 'wasm-unsafe-eval'"), "simd", 1],
  ["a policy that refuses WebAssembly", "main.js", policy("'self'"), "js", 1],
  ["an ordinary worker has one thread", "starter.js", {}, "simd", 1],
  [
    "an isolated worker has threads",
    "starter.js",
    { ...ISOLATED, ...policy("'self' 'wasm-unsafe-eval'; worker-src 'self' blob:") },
    "simd",
    2,
  ],
  [
    "an isolated worker that may start no others",
    "starter.js",
    { ...ISOLATED, ...policy("'self' 'wasm-unsafe-eval'") },
    "simd",
    1,
  ],
])("%s", async (_, script, headers, backend, threads) => {
  const found = await visit(script, headers);
  expect(found).toMatchObject({ engine: { backend, fma: backend === "simd", threads, isIdentical: true } });
  expectSameAnswers(found.answers, reference);
});
