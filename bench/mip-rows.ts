/** Times `solveMip` beside highs and glpk.js on a set of programs, all at the same gap. */
import { solveMip } from "convexnet";
import type { Answer } from "../conformance/lp-answer.js";
import type { IntegerProgram } from "../conformance/mip-families.js";
import { type Row, timeOnce, within } from "./harness.js";
import { glpkPeer, highsPeer } from "./peers/lp.js";

export const feature = "solveMip";
const GAP = 1e-4;
const MINUTE_MS = 60_000;
const SHIFT_MS = 10;
/** glpk.js leaves many programs open for a minute. It is stopped after this long, and counted as if it had finished. */
const GLPK_SECONDS = 1;

export async function mipPeers() {
  const highs = await highsPeer({ mip_rel_gap: GAP, time_limit: MINUTE_MS / 1000 });
  return { highs, glpk: await glpkPeer(GLPK_SECONDS, { mipgap: GAP }) };
}

export function agree(ours: Answer, theirs: Answer): boolean {
  return within(2 * GAP)(ours.objective ?? 0, theirs.objective ?? 0);
}

function shiftedMean(times: number[]): number {
  return Math.exp(times.reduce((sum, ms) => sum + Math.log(ms + SHIFT_MS), 0) / times.length) - SHIFT_MS;
}

/** One run of each solver on each program, summed up in a row for each peer and one for our worst program. */
export async function* rowsOf(input: string, programs: [string, IntegerProgram][]): AsyncIterable<Row> {
  const { highs, glpk } = await mipPeers();
  const runs: { name: string; ours: number; highs: number; glpk: number; isOpen: boolean }[] = [];
  for (const [name, program] of programs) {
    const ours = await timeOnce(() => solveMip(program, { timeLimitMs: MINUTE_MS }));
    const theirs = await timeOnce(highs(program));
    const isSettled = ours.result.status !== "timeLimit" && theirs.result.status !== "undecided";
    if (isSettled && !agree(ours.result, theirs.result)) throw new Error(`${name}: highs gives another result`);
    const { result, ms } = await timeOnce(glpk(program));
    runs.push({
      name,
      ours: ours.ms,
      highs: theirs.ms,
      glpk: ms,
      isOpen: result.status !== "optimal" && ms >= 1000 * GLPK_SECONDS,
    });
  }
  const row = (label: string, ours: number, peer: string, theirs: number, note?: string): Row => {
    return { feature, input: `${input}, ${label}`, ours, peer, theirs, ratio: theirs / ours, note };
  };
  const mean = (solver: "ours" | "highs" | "glpk") => shiftedMean(runs.map((run) => run[solver]));
  const label = `geometric mean of ${runs.length} shifted by ${SHIFT_MS} ms`;
  const slowest = Math.max(...runs.map(({ ours }) => ours));
  const open = runs.filter(({ isOpen }) => isOpen).length;
  yield row(label, mean("ours"), "highs", mean("highs"), `our slowest takes ${(slowest / 1000).toFixed(1)} s`);
  yield row(label, mean("ours"), "glpk.js", mean("glpk"), `glpk.js stopped at ${GLPK_SECONDS} s on ${open}`);
  const [worst] = runs.toSorted((a, b) => a.highs / a.ours - b.highs / b.ours);
  yield row(`our worst: ${worst.name}`, worst.ours, "highs", worst.highs);
}
