/** Seeded programs as plain descriptions, with three readings: as a `Program`, as numbers, and as rows for highs. */
import { Random } from "../../src/common/random.js";
import { Icnn, Program } from "../../src/index.js";
import { evaluate, listOf, plainLayers } from "./networks.js";

const pick = (random, items) => items[random.integer(items.length)];

/** A formula is `{ weights, constant, atoms }`, and an atom `{ weight, kind, args, network?, when? }`. */
export function randomProgram(seed, { activations = ["relu"] as unknown[], squares = false, integers = false } = {}) {
  const random = new Random(seed);
  const number = random.uniform() < 0.3 ? () => random.integer(5) - 2 : () => random.normal();
  const isBoxed = integers || random.uniform() < 0.5;
  const variables = listOf(1 + random.integer(6), () => {
    const [lower, upper] = [-1 - random.integer(3), 1 + random.integer(3)];
    const open = [{ lower, upper }, { lower }, { upper }, {}, { lower, upper: lower }];
    return isBoxed ? { lower, upper, integer: integers && random.uniform() < 0.4 } : pick(random, open);
  });
  const switches = integers ? listOf(2, () => variables.push({ lower: 0, upper: 1, integer: true }) - 1) : [];
  const affine = (density = 0.5) => ({
    weights: variables.map(() => (random.uniform() < density ? number() : 0)),
    constant: number(),
    atoms: [],
  });
  const atom = (depth) => {
    const kind = pick(random, ["network", "network", "abs", "max", ...(squares ? ["square", "square"] : [])]);
    const weight = 0.2 + 2 * random.uniform();
    if (kind === "abs" || kind === "square") return { weight, kind, args: [affine()] };
    if (kind === "max") return { weight, kind, args: listOf(2 + random.integer(2), () => convex(depth + 1)) };
    const inputs = 1 + random.integer(3);
    const layers = plainLayers(random, inputs, pick(random, [[4], [6, 5], [12, 12]]));
    const network = { layers, activation: pick(random, activations) };
    const args = listOf(inputs, () => affine());
    if (integers && random.uniform() < 0.5) {
      const own = random.integer(variables.length - 2);
      const only = { weights: variables.map((_, j) => Number(j === own)), constant: 0, atoms: [] };
      const fixed = () => ({ ...affine(0), isNumber: true });
      return { weight, kind, network, when: pick(random, switches), args: args.map((_, i) => (i ? fixed() : only)) };
    }
    if (random.uniform() < 0.3) {
      for (const { Wy } of layers) for (const row of Wy) row[0] = Math.abs(row[0]);
      args[0] = convex(depth + 1);
    }
    return { weight, kind, network, args };
  };
  const convex = (depth) => ({ ...affine(0.3), atoms: listOf(random.integer(depth > 1 ? 1 : 2), () => atom(depth)) });
  const objective = { ...affine(0.3), atoms: listOf(1 + random.integer(4), () => atom(0)) };
  const constraints = listOf(random.integer(4), () => {
    const formula = random.uniform() < 0.5 ? affine(0.8) : { ...affine(0.3), atoms: [atom(0)] };
    const isEquation = formula.atoms.length === 0 && random.uniform() < 0.3;
    const point = variables.map(({ lower = -1, upper = 1 }) => lower + (upper - lower) * random.uniform());
    return { formula, isEquation, limit: valueAt(formula, point) + (isEquation ? 0 : random.normal() / 2 + 0.3) };
  });
  return { variables, objective, constraints };
}

export function valueAt({ weights, constant, atoms }, x) {
  let total = weights.reduce((sum, weight, j) => sum + weight * x[j], constant);
  for (const { weight, kind, args, network, when } of atoms) {
    const values = args.map((arg) => valueAt(arg, x));
    if (kind === "network") total += weight * (when === undefined ? 1 : x[when]) * evaluate(network, values);
    else total += weight * { abs: Math.abs(values[0]), square: values[0] ** 2, max: Math.max(...values) }[kind];
  }
  return total;
}

/** Each continuous variable is `shift + unit·x`, and the objective is `constant + factor·f`, maximised if factor < 0. */
export function build({ variables, objective, constraints }, { shift = 0, unit = 1, factor = 1, constant = 0 } = {}) {
  const plan = new Program();
  const x = variables.map(({ lower = -Infinity, upper = Infinity, integer }) => {
    if (integer) return plan.variable({ lower, upper, integer });
    const moved = plan.variable({ lower: shift + unit * lower, upper: shift + unit * upper });
    return moved.minus(shift).times(1 / unit);
  });
  const expressionOf = (formula) => {
    const parts = formula.weights.flatMap((weight, j) => (weight === 0 ? [] : [x[j].times(weight)]));
    for (const { weight, kind, args, network, when } of formula.atoms) {
      const inner = args.map(expressionOf);
      const f = network && Icnn.fromWeights(network.layers, { activation: network.activation });
      const value = f ? f.at(inner, { when: x[when] }) : Program.max(inner);
      parts.push((kind === "abs" ? value.abs() : kind === "square" ? value.squared() : value).times(weight));
    }
    return Program.sum([...parts, formula.constant]);
  };
  const handles = constraints.map(({ formula, isEquation, limit }) =>
    plan.subjectTo(isEquation ? expressionOf(formula).equals(limit) : expressionOf(formula).atMost(limit)),
  );
  plan[factor > 0 ? "minimize" : "maximize"](expressionOf(objective).times(factor).plus(constant));
  return { plan, x, handles };
}

/** A piecewise-linear description as a linear program, written with none of the library's code. */
export function writeOut({ variables, objective, constraints }) {
  const columns = variables.map(({ lower = -Infinity, upper = Infinity }) => [lower, upper]);
  const rows = [];
  // A linear form is a list of [column, weight], where column −1 is the constant 1.
  const times = (weight, form) => form.map(([j, value]) => [j, weight * value]);
  const atLeast = (...forms) => {
    const above = [[columns.push([-Infinity, Infinity]) - 1, 1]];
    for (const form of forms) rows.push([[...above, ...times(-1, form)], 0, Infinity]);
    return above;
  };
  const networkOf = ({ layers, activation }, inputs, one) => {
    let z = [];
    for (const [k, { Wz, Wy, b }] of layers.entries()) {
      const a = b.map((bias, j) => [
        [one, bias],
        ...inputs.flatMap((form, i) => times(Wy[j][i], form)),
        ...z.flatMap((form, i) => times(Wz[j][i], form)),
      ]);
      z = k + 1 < layers.length ? a.map((form) => atLeast(form, times(activation.negativeSlope ?? 0, form))) : a;
    }
    return z[0];
  };
  const formOf = ({ weights, constant, atoms }, one = -1) => [
    [one, constant],
    ...weights.entries(),
    ...atoms.flatMap(({ weight, kind, args, network, when }) => {
      const inner = args.map((arg) => formOf(arg, when));
      if (when !== undefined) {
        const [lower, upper] = columns[args[0].weights.indexOf(1)];
        rows.push([[...inner[0], [when, -lower]], 0, Infinity], [[...inner[0], [when, -upper]], -Infinity, 0]);
      }
      if (kind === "network") return times(weight, networkOf(network, inner, when ?? -1));
      return times(weight, kind === "abs" ? atLeast(inner[0], times(-1, inner[0])) : atLeast(...inner));
    }),
  ];
  const cost = formOf(objective);
  for (const { formula, isEquation, limit } of constraints) {
    rows.push([formOf(formula), isEquation ? limit : -Infinity, limit]);
  }
  const dense = (form) => {
    const entries = new Array(columns.length + 1).fill(0);
    for (const [j, value] of form) entries[j + 1] += value;
    return { constant: entries[0], entries: entries.slice(1) };
  };
  const matrix = rows.map(([form]) => dense(form));
  return {
    c: dense(cost).entries,
    offset: dense(cost).constant,
    A: matrix.map(({ entries }) => entries),
    rowLower: rows.map(([, lower], i) => lower - matrix[i].constant),
    rowUpper: rows.map(([, , upper], i) => upper - matrix[i].constant),
    colLower: columns.map(([lower]) => lower),
    colUpper: columns.map(([, upper]) => upper),
    integers: [...variables.keys()].filter((j) => variables[j].integer),
  };
}
