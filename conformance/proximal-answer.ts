/** Checks the proximal solvers' answers with plain loops that share nothing with the solvers. */
import type { Certificate, ConvexForm, ConvexReluResult, GroupLassoResult, LossName } from "convexnet";

export interface PlainData {
  X: number[][];
  y: number[];
  loss: LossName;
  beta: number;
  sampleWeights?: number[];
}

export interface PlainGroupLasso extends PlainData {
  groups: number[][];
  groupWeights: number[];
}

export interface PlainConvexRelu extends PlainData {
  gates: number[][];
  form: ConvexForm;
  rho: number;
}

const TOLERANCE = 1e-6;
/** Two ways to compute one objective agree to this share of it. */
const ROUNDING = 1e-9;

function total(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  return total(Array.from(a, (value, j) => value * b[j]));
}

function weightedMean({ sampleWeights, y }: PlainData, values: number[]): number {
  const weights = sampleWeights ?? y.map(() => 1);
  return dot(weights, values) / total(weights);
}

export function meanLoss(data: PlainData, predictions: number[]): number {
  const losses = predictions.map((p, i) =>
    data.loss === "squared"
      ? (p - data.y[i]) ** 2 / 2
      : Math.log1p(Math.exp(-Math.abs(p))) + (Number(p > 0) - data.y[i]) * p,
  );
  return weightedMean(data, losses);
}

function groupLassoObjective(problem: PlainGroupLasso, { weights, intercept }: GroupLassoResult): number {
  const norms = problem.groups.map((group) => Math.hypot(...group.map((column) => weights[column])));
  return (
    meanLoss(
      problem,
      problem.X.map((x) => dot(x, weights) + intercept),
    ) +
    problem.beta * dot(problem.groupWeights, norms)
  );
}

/** The objective, the sum of the cones' mean violations, and the worst violation as a cosine. */
export function measureConvexRelu(problem: PlainConvexRelu, { v, w }: Pick<ConvexReluResult, "v" | "w">) {
  const { X, gates, form, beta, rho } = problem;
  const predictions = X.map(() => 0);
  let [norms, violation, worstCosine] = [0, 0, 0];
  for (const [sign, weights] of [
    [1, v],
    [-1, w],
  ] as const) {
    for (const [i, z] of weights.toArray<number[][]>().entries()) {
      const shortfalls = X.map((x, row) => {
        const isOpen = dot(x, gates[i]) >= 0;
        if (isOpen) predictions[row] += sign * dot(x, z);
        const shortfall = Math.max(0, (isOpen ? -1 : 1) * dot(x, z));
        if (shortfall > 0) worstCosine = Math.max(worstCosine, shortfall / Math.hypot(...x) / Math.hypot(...z));
        return shortfall;
      });
      norms += Math.hypot(...z);
      violation += weightedMean(problem, shortfalls);
    }
  }
  const objective = meanLoss(problem, predictions) + beta * norms + (form === "hinge" ? rho * violation : 0);
  return { objective, violation, worstCosine };
}

/** `objective` is the one that was worked out here from the result's weights. */
function certificateFaults(result: Certificate, objective: number, optimum = objective): string[] {
  const checks: [boolean, string][] = [
    [result.status === "optimal", `the status is ${result.status}`],
    [
      Math.abs(result.objective - objective) <= ROUNDING * objective,
      `the weights give ${objective}, not ${result.objective}`,
    ],
    [Math.abs(objective - optimum) <= TOLERANCE * optimum, `the objective is ${objective}, not ${optimum}`],
    [result.lowerBound <= (1 + ROUNDING) * optimum, `the bound ${result.lowerBound} is above the optimum ${optimum}`],
    [result.lowerBound >= (1 - TOLERANCE) * result.objective, `the bound ${result.lowerBound} leaves a gap`],
  ];
  return checks.filter(([holds]) => !holds).map(([, fault]) => fault);
}

/** What is wrong with a result. Without an `optimum` it can only be checked against itself. */
export function groupLassoFaults(problem: PlainGroupLasso, result: GroupLassoResult, optimum?: number): string[] {
  return certificateFaults(result, groupLassoObjective(problem, result), optimum);
}

export function convexReluFaults(problem: PlainConvexRelu, result: ConvexReluResult, optimum?: number): string[] {
  const { objective, worstCosine } = measureConvexRelu(problem, result);
  const isOutside = problem.form === "exact" && worstCosine > ROUNDING;
  return [
    ...certificateFaults(result, objective, optimum),
    ...(isOutside ? [`a cone is missed by ${worstCosine}`] : []),
  ];
}

/** A reference file: a problem with its optimum, and Clarabel's time. */
export type Reference<Problem, Figure> = Problem & { kind: string; optimum: Figure; referenceSeconds: Figure };
export type GroupLassoReference = Reference<PlainGroupLasso, number>;
export type ConvexReluReference = Reference<Omit<PlainConvexRelu, "form">, Record<ConvexForm, number>>;

export function problemOf<Problem, Figure>({
  kind,
  optimum,
  referenceSeconds,
  ...problem
}: Reference<Problem, Figure>): Problem {
  return problem as Problem;
}

export const FORMS = ["exact", "relaxed", "hinge"] as const;
