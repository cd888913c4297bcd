import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { serialize } from "node:v8";
import { solveLp } from "convexnet";
import type { Answer } from "../../conformance/lp-answer.js";
import { networkFlow, productMix, transport } from "../../conformance/lp-families.js";
import type { FullProgram } from "../../conformance/lp-proof.js";
import { netlibPrograms } from "../../conformance/sets/netlib.js";
import { type Context, compare, type Row, timeOnce, within } from "../harness.js";
import { glpkPeer, highsPeer, type Peer, yalpsPeer } from "../peers/lp.js";

const feature = "solveLp";
/** glpk.js is stopped after this long, and counted as if it had finished. */
const GLPK_SECONDS = 3;

function agree(ours: Answer, theirs: Answer): boolean {
  return (
    ours.status === theirs.status &&
    (ours.status !== "optimal" || within(1e-6)(ours.objective ?? 0, theirs.objective ?? 0))
  );
}

/** The best of as many runs, up to ten, as begin within 60 ms. */
async function bestTime(call: () => Answer): Promise<{ result: Answer; ms: number }> {
  const start = performance.now();
  let best = await timeOnce(call);
  for (let runs = 1; runs < 10 && performance.now() - start < 60; runs++) {
    const run = await timeOnce(call);
    if (run.ms < best.ms) best = run;
  }
  return best;
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const geometricMean = (values: number[]) => Math.exp(sum(values.map(Math.log)) / values.length);

function row(input: string, ours: number, peer: string, theirs: number, note?: string): Row {
  return { feature, input, ours, peer, theirs, ratio: theirs / ours, note };
}

async function* netlibRows(folder: string, peers: Record<"highs" | "glpk.js", Peer>): AsyncIterable<Row> {
  const times: { name: string; ours: number; highs: number; "glpk.js": number }[] = [];
  for (const { name, read, answer } of netlibPrograms(folder)) {
    const program = read();
    const ours = await bestTime(() => solveLp(program));
    if (answer !== undefined && !agree(answer, ours.result)) throw new Error(`${name}: the answer is wrong`);
    const highs = (await bestTime(peers.highs(program))).ms;
    times.push({ name, ours: ours.ms, highs, "glpk.js": (await bestTime(peers["glpk.js"](program))).ms });
  }
  for (const kind of ["feasible", "infeasible"]) {
    const group = times.filter(({ name }) => name.startsWith(kind));
    const mean = (solver: "ours" | keyof typeof peers) => geometricMean(group.map((time) => time[solver]));
    const input = `Netlib, ${group.length} ${kind} programs, geometric mean`;
    yield row(input, mean("ours"), "highs", mean("highs"));
    yield row(input, mean("ours"), "glpk.js", mean("glpk.js"), `glpk.js stopped at ${GLPK_SECONDS} s`);
  }
  yield row("Netlib, total", sum(times.map(({ ours }) => ours)), "highs", sum(times.map(({ highs }) => highs)));
  const [worst] = times.toSorted((a, b) => a.highs / a.ours - b.highs / b.ours);
  yield row(`Netlib, our worst: ${worst.name}`, worst.ours, "highs", worst.highs);
}

/** The peak memory of a process that reads `program` and solves it. */
function peakMegabytes(program: FullProgram): number {
  const script = `
    require("convexnet").solveLp(require("node:v8").deserialize(require("node:fs").readFileSync(0)));
    console.log(process.resourceUsage().maxRSS);`;
  return Number(execFileSync(process.execPath, ["-e", script], { input: serialize(program) })) / 1024;
}

export default async function* suite({ dataFolder }: Context): AsyncIterable<Row> {
  const folder = join(dataFolder, "netlib");
  const peers = { highs: await highsPeer(), "glpk.js": await glpkPeer(GLPK_SECONDS) };
  const against = (input: string, program: FullProgram, rivals: Record<string, Peer>, note?: string) => {
    const calls = Object.entries(rivals).map(([name, peer]) => [name, peer(program)]);
    return compare<Answer>({
      feature,
      input,
      ours: () => solveLp(program),
      peers: Object.fromEntries(calls),
      agree,
      note,
    });
  };

  const all = { ...peers, yalps: yalpsPeer };
  for (const size of [2, 5, 12]) yield await against(`dense ${size}×${size}`, productMix(size, size, 7), all);
  for (const { name, read } of netlibPrograms(folder))
    if (name.endsWith("afiro")) yield await against("afiro", read(), all);

  // Any basis, an empty one too, sends a program past the dense tableau.
  for (const size of [2, 5, 12, 30]) {
    const program = productMix(size, size, 7);
    yield await compare<Answer>({
      feature,
      input: `dense ${size}×${size}, on the dense tableau`,
      ours: () => solveLp(program, {}),
      peers: { "our sparse method": () => solveLp(program, { basis: { columns: [], rows: [] } }) },
      agree,
    });
  }

  yield* netlibRows(folder, peers);

  const { highs } = peers;
  yield await against("dense 250×350", productMix(250, 350, 7), peers);
  yield await against("assignment, 150×150", transport(150, 150, 7, true), { highs });
  yield await against("network flow, 30,000 arcs", networkFlow(4000, 30_000, 7), { highs });
  const large = transport(250, 400, 7);
  const memory = `${peakMegabytes(large).toFixed(0)} MB for the process`;
  yield await against("transport, 100,000 columns", large, { highs }, memory);

  const flow = networkFlow(2000, 12_000, 7);
  const { basis } = solveLp(flow);
  const dearer = { ...flow, c: flow.c.map((cost, j) => (j % 100 === 0 ? 2 * cost : cost)) };
  yield await compare<Answer>({
    feature,
    input: "warm start after 1% of 12,000 costs doubled",
    ours: () => solveLp(dearer, { basis }),
    peers: { "our cold start": () => solveLp(dearer) },
    agree,
  });
}
