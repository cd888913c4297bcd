/** The fit that `ConvexReluNet` and `ConvexAutoregressive` share: choose gates, then solve the convex program on them. */
import * as v from "valibot";
import { nonNegativeNumber, wholeNumber } from "../../common/options.js";
import { Random } from "../../common/random.js";
import type { Task } from "../../common/task.js";
import { addScaledAt, dot } from "../../solvers/linalg/vectors.js";
import { mostGates } from "../../solvers/proximal/gated-program.js";
import type { LossName } from "../../solvers/proximal/losses/losses.js";
import type { Certificate, ConvexForm } from "../../solvers/proximal/types.js";
import type { FitProgress } from "../model.js";
import { checkFullPasses, type Outcome, type Start, solveConvexStage } from "./convex-stage.js";
import { average, batchLoss, type Dataset } from "./dataset.js";
import { defaultBeta } from "./default-beta.js";
import { descend, objectiveOf, weightDecay } from "./descent.js";
import { between, type Job } from "./job.js";
import {
  type GatedUnits,
  type Network,
  type Neurons,
  neuronsOf,
  outputs,
  rowOf,
  stack,
  type Term,
  termsOf,
  unitsOf,
} from "./network.js";
import type { ConvexReluSettings } from "./options.js";
import { refine, withSeedlings } from "./refine.js";

/** On wide data the exact form takes fewer by default: a quarter of what its cones have room for. */
const DEFAULT_GATES = 100;
const NONCONVEX_LEARNING_RATE = 0.03;
/** The default ρ over β. */
const RHO_FACTOR = 10;
/** The share of the progress that the choice of β stands for, and the share of the rest that refinement does. */
const PILOT_SHARE = 0.1;
const REFINEMENT_SHARE = 0.7;

/** How a fit ended. The objective is that of the standardised data, and the bound holds for the fit's own gates. */
export interface ConvexReluReport {
  /** `"optimal"` if the gap is within the tolerance. Gradient descent ends with `"iterationLimit"` as a rule. */
  status: Certificate["status"];
  /** The loss plus the penalty, at the fitted weights. */
  objective: number;
  /** No weights on these gates have a lower objective. It is 0 in the non-convex form. */
  lowerBound: number;
  /** The number of neurons that `toNetwork` returns, or of gates in use in the relaxed and hinge forms. */
  neurons: number;
  /** The strength of the penalty, as given or as chosen by default. */
  beta: number;
}

export interface Fitted {
  network: Network;
  report: ConvexReluReport;
}

export function storedReport(): v.GenericSchema {
  return v.strictObject({
    status: v.picklist(["optimal", "timeLimit", "iterationLimit", "numericalTrouble"]),
    objective: nonNegativeNumber(),
    lowerBound: nonNegativeNumber(),
    neurons: wholeNumber(0),
    beta: nonNegativeNumber(),
  });
}

export function meanSquaredError(network: Network, dataset: Dataset): Task<number> {
  return average(
    dataset,
    unitsOf(network),
    (batch) => 2 * batchLoss("squared", outputs(network, batch.X), batch).item(),
  );
}

/** Accuracy under the logistic loss. Under the squared loss R², with a variance of 1 for constant targets. */
function* score(loss: LossName, network: Network, dataset: Dataset): Task<number> {
  if (loss === "logistic") {
    return yield* average(dataset, unitsOf(network), ({ X, targets, shares }) => {
      const hits = outputs(network, X).data.map((logit, i) => (logit > 0 ? targets.data[i] : 1 - targets.data[i]));
      return dot(shares.data, hits);
    });
  }
  const mean = yield* average(dataset, 0, ({ targets, shares }) => dot(shares.data, targets.data));
  const variance = yield* average(dataset, 0, ({ targets, shares }) =>
    dot(
      shares.data,
      targets.data.map((target) => (target - mean) ** 2),
    ),
  );
  return 1 - (yield* meanSquaredError(network, dataset)) / (variance > Number.EPSILON ** 2 ? variance : 1);
}

/** A gate for each neuron, whose cone holds it, and then gates with no weights. */
function startFromTerms(form: ConvexForm, terms: readonly Term[], spare: readonly Term[], width: number): Start {
  const gates = stack(
    [...terms, ...spare].map(({ vector }) => vector),
    width,
  );
  const weights = new Float64Array((form === "relaxed" ? 1 : 2) * gates.size);
  for (const [i, { vector, sign }] of terms.entries()) {
    if (form === "relaxed") addScaledAt(weights, i * width, sign, vector, 0, width);
    else weights.set(vector, (sign > 0 ? 0 : gates.size) + i * width);
  }
  return { gates, weights };
}

/** The same gates. Weights that point against their gate become its wᵢ. */
function startFromUnits(form: ConvexForm, { gates, weights }: GatedUnits): Start {
  const [count, width] = gates.shape;
  const terms = Array.from({ length: count }, (_, i) => {
    const sign = dot(rowOf(gates, i), rowOf(weights, i)) < 0 ? -1 : 1;
    return { vector: rowOf(weights, i).map((weight) => sign * weight), sign };
  });
  return { ...startFromTerms(form, terms, [], width), gates };
}

function* fitConvex(job: Job, form: ConvexForm, previous: Network | undefined): Task<Outcome, FitProgress> {
  const { dataset, settings } = job;
  if (previous && "gates" in previous && unitsOf(previous) > 0) {
    return yield* solveConvexStage(job, form, startFromUnits(form, previous));
  }
  const earlier = previous && "U" in previous ? termsOf(previous) : [];
  const share = settings.refine ? REFINEMENT_SHARE : 0;
  const terms = settings.refine ? yield* between(0, share, refine(job, earlier)) : earlier;
  const spare =
    settings.refine && terms.length > 0 ? [] : withSeedlings(terms, settings.gates, job).slice(terms.length);
  return yield* between(share, 1, solveConvexStage(job, form, startFromTerms(form, terms, spare, dataset.width)));
}

function* fitNonconvex(job: Job, previous: Neurons | undefined): Task<Outcome, FitProgress> {
  const descent = weightDecay(job);
  const start = previous ?? neuronsOf(withSeedlings([], job.settings.gates, job), job.dataset.width);
  const network = yield* descend(job, descent, start, { learningRate: NONCONVEX_LEARNING_RATE, length: 1 });
  return { status: "iterationLimit", objective: yield* objectiveOf(job, descent, network), lowerBound: 0, network };
}

export function* fitNetwork(
  options: ConvexReluSettings,
  dataset: Dataset,
  validation: Dataset | undefined,
  previous: Network | undefined,
): Task<Fitted, FitProgress> {
  const { loss, form } = options;
  const affordable = form === "exact" ? mostGates(dataset.count, dataset.width, form) >> 2 : DEFAULT_GATES;
  const settings = { ...options, gates: options.gates ?? Math.min(DEFAULT_GATES, Math.max(affordable, 1)) };
  if (form === "exact" || (form !== "nonconvex" && settings.solver === "proximal"))
    checkFullPasses(dataset, settings.gates, form);
  const share = settings.beta === undefined ? PILOT_SHARE : 0;
  const beta = settings.beta ?? (yield* between(0, share, defaultBeta(dataset, settings)));
  const rho = settings.rho ?? RHO_FACTOR * beta;
  const validate = validation && ((network: Network) => score(loss, network, validation));
  const job = { dataset, settings, loss, beta, rho, validate, random: new Random(settings.seed) };
  const fitting =
    form === "nonconvex" ? fitNonconvex(job, previous as Neurons | undefined) : fitConvex(job, form, previous);
  const { status, objective, lowerBound, network } = yield* between(share, 1, fitting);
  yield {
    fraction: 1,
    loss: objective,
    ...(form !== "nonconvex" && { gap: objective > 0 ? 1 - lowerBound / objective : 0 }),
    ...(validate && { validation: yield* validate(network) }),
  };
  return { network, report: { status, objective, lowerBound, neurons: unitsOf(network), beta } };
}
