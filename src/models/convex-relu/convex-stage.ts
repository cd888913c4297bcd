/** The convex program on fixed gates: by the proximal solver, or by mini-batches where full passes cost too much. */

import { mapProgress, type Task } from "../../common/task.js";
import { addScaledAt, norm } from "../../solvers/linalg/vectors.js";
import { checkProgramSize, gatedProgram, mostGates } from "../../solvers/proximal/gated-program.js";
import { factorizationCost } from "../../solvers/proximal/methods/gram.js";
import { minimize } from "../../solvers/proximal/methods/minimize.js";
import type { Certificate, ConvexForm } from "../../solvers/proximal/types.js";
import type { Workspace } from "../../tensor/memory/arena.js";
import { Tensor } from "../../tensor/tensor.js";
import type { FitProgress } from "../model.js";
import { type Dataset, samplesOf } from "./dataset.js";
import { descend, hingeForm, objectiveOf, relaxedForm } from "./descent.js";
import type { Job } from "./job.js";
import { type GatedUnits, type Network, neuronsOf, rowOf, stack } from "./network.js";

const { log, max, min } = Math;

/** Full passes hold all the rows at once, and take no more than this many entries: 512 MB. */
const MAX_FULL_ENTRIES = 2 ** 26;
/** Mini-batches take over where one Newton step costs more multiply-adds than this: a second or two. */
const MAX_NEWTON_COST = 1e9;
/** A step size for descent from zero, and one that keeps what refinement has found. */
const COLD_LEARNING_RATE = 0.01;
const WARM_LEARNING_RATE = 0.001;

/** Gates, and weights to start from: all the vᵢ, and then all the wᵢ unless the form is relaxed. */
export interface Start {
  gates: Tensor;
  weights: Float64Array;
}

export interface Outcome extends Pick<Certificate, "status" | "objective" | "lowerBound"> {
  network: Network;
}

/** The solver's vectors come to at least as much as 16 more columns. */
function mostRows(width: number): number {
  return Math.floor(MAX_FULL_ENTRIES / (width + 16));
}

/** Refuses data that is too large for full passes, before any work is done. */
export function checkFullPasses({ count, width }: Dataset, gates: number, form: ConvexForm): void {
  checkProgramSize(count, width, gates, form);
  const most = mostRows(width);
  if (count <= most) return;
  const advice = 'form: "relaxed" with solver: "auto" takes any number';
  throw new RangeError(`the data has ${count} rows; expected at most ${most} for the proximal solver (${advice})`);
}

/** vᵢ − wᵢ. */
function netWeights({ size }: Tensor, weights: Float64Array): Float64Array {
  const net = weights.slice(0, size);
  addScaledAt(net, 0, -1, weights, size, weights.length - size);
  return net;
}

/** The exact form gives a neuron for each vᵢ and each wᵢ that is not zero. The others keep the gates that are in use. */
function networkOf(form: ConvexForm, gates: Tensor, weights: Float64Array): Network {
  const [count, width] = gates.shape;
  if (form === "exact") {
    const rows = new Tensor(weights, [2 * count, width]);
    const terms = Array.from({ length: 2 * count }, (_, i) => ({ vector: rowOf(rows, i), sign: i < count ? 1 : -1 }));
    return neuronsOf(terms, width);
  }
  const net = new Tensor(netWeights(gates, weights), gates.shape);
  const used = Array.from({ length: count }, (_, i) => i).filter((i) => norm(rowOf(net, i)) > 0);
  const select = (matrix: Tensor): Tensor =>
    stack(
      used.map((i) => rowOf(matrix, i)),
      width,
    );
  return { gates: select(gates), weights: select(net) };
}

function* solveInFull(job: Job, form: ConvexForm, { gates, weights }: Start): Task<Outcome, FitProgress> {
  const { dataset, settings, validate } = job;
  const samples = yield* samplesOf(dataset);
  const solving = minimize((workspace) => gatedProgram(samples, gates, { ...job, form }, workspace), weights, settings);
  try {
    for (;;) {
      const step = solving.next();
      if (step.done) return { ...step.value, network: networkOf(form, gates, step.value.weights) };
      const standing = step.value;
      yield standing && {
        fraction: min(max(0, log(standing.gap) / log(settings.tolerance)), 1),
        loss: standing.objective,
        gap: standing.gap,
        ...(validate && { validation: yield* validate(networkOf(form, gates, standing.weights)) }),
      };
    }
  } finally {
    solving.return(undefined as never);
  }
}

/** The relaxed form's bound from the gradient at `net`. It holds for the hinge form too, whose objective is no less. */
function* relaxedBound(job: Job, gates: Tensor, net: Float64Array): Task<number> {
  if (job.dataset.count > mostRows(job.dataset.width)) return 0;
  const samples = yield* samplesOf(job.dataset);
  const build = (workspace: Workspace) => gatedProgram(samples, gates, { ...job, form: "relaxed" }, workspace);
  const limits = { ...job.settings, iterationLimit: 0 };
  return (yield* mapProgress(minimize(build, net, limits), () => undefined)).lowerBound;
}

function* solveByBatches(job: Job, form: ConvexForm, { gates, weights }: Start): Task<Outcome, FitProgress> {
  const pace = { learningRate: norm(weights) > 0 ? WARM_LEARNING_RATE : COLD_LEARNING_RATE, length: 1 };
  const half = (index: number): Tensor =>
    new Tensor(weights.subarray(index * gates.size, (index + 1) * gates.size), gates.shape);
  const descent = form === "hinge" ? hingeForm(job, gates) : relaxedForm(job, gates);
  const start = (form === "hinge" ? { v: half(0), w: half(1) } : { v: half(0) }) as Record<"v" | "w", Tensor>;
  const end = yield* descend(job, descent, start, pace);
  const [before, after] = [yield* objectiveOf(job, descent, start), yield* objectiveOf(job, descent, end)];
  const objective = min(before, after);
  const network = descent.network(after <= before ? end : start) as GatedUnits;
  const lowerBound = min(objective, yield* relaxedBound(job, gates, network.weights.data));
  const status = objective - lowerBound <= job.settings.tolerance * lowerBound ? "optimal" : "iterationLimit";
  return { status, objective, lowerBound, network };
}

export function solveConvexStage(job: Job, form: ConvexForm, start: Start): Task<Outcome, FitProgress> {
  const { count, width } = job.dataset;
  const isLarge =
    count > mostRows(width) ||
    factorizationCost(count, start.gates.size) > MAX_NEWTON_COST ||
    start.gates.shape[0] > mostGates(count, width, form);
  const { solver } = job.settings;
  const takesBatches = solver === "minibatch" || (solver === "auto" && form !== "exact" && isLarge);
  return (takesBatches ? solveByBatches : solveInFull)(job, form, start);
}
