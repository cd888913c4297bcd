/** Seeded input-convex networks and domains as plain arrays, with checks that share nothing with the solvers. */
import { Random } from "../../src/common/random.js";

export const listOf = (length, entry) => Array.from({ length }, (_, i) => entry(i));
export const dot = (a, b) => a.reduce((total, entry, i) => total + entry * b[i], 0);
const pick = (random, items) => items[random.integer(items.length)];

export function activate(a, activation) {
  if (activation === "elu") return a > 0 ? a : Math.expm1(a);
  if (activation === "squaredRelu") return Math.max(a, 0) ** 2;
  const beta = activation === "softplus" ? 1 : activation.softplusBeta;
  if (beta) return Math.max(a, 0) + Math.log1p(Math.exp(-beta * Math.abs(a))) / beta;
  return Math.max(a, (activation.negativeSlope ?? 0) * a);
}

/** The network's value at `y`, by its definition. */
export function evaluate({ layers, activation = "relu", quadratic = 0 }, y) {
  let a = [];
  for (const [layer, { Wz, Wy, b }] of layers.entries()) {
    const z = a.map((entry) => activate(entry, layers[layer - 1].activation ?? activation));
    a = b.map((bias, j) => bias + dot(Wy[j], y) + (Wz ? dot(Wz[j], z) : 0));
  }
  return a[0] + (quadratic * dot(y, y)) / 2;
}

/** Ordinary random layers, whose minimum is mostly inside the box from −1 to 1 if they are wide. */
export function plainLayers(random, inputs, hidden) {
  return [...hidden, 1].map((units, layer) => {
    const before = hidden[layer - 1];
    const spread = layer === hidden.length ? 0.05 : 1;
    return {
      ...(before && { Wz: listOf(units, () => listOf(before, () => (2 * random.uniform()) / before)) }),
      Wy: listOf(units, () => listOf(inputs, () => (spread * random.normal()) / Math.sqrt(inputs))),
      b: listOf(units, () => 0.3 * random.normal() - (before ? 0.2 : 0)),
    };
  });
}

/**
 * Layers with dead, duplicate, opposite and all-zero units, unused inputs, and ties if the weights are whole numbers.
 */
function awkwardLayers(random, inputs, hidden, number) {
  const unused = random.uniform() < 0.2 ? random.integer(inputs) : -1;
  const hasBiases = random.uniform() < 0.8;
  return [...hidden, 1].map((units, layer) => {
    const before = hidden[layer - 1];
    const density = pick(random, [1, 1, 0.5]);
    const sparse = () => (random.uniform() < density ? number() : 0);
    const hasWy = layer === 0 || random.uniform() < 0.7;
    const rows = [];
    for (let j = 0; j < units; j++) {
      const Wz = listOf(before ?? 0, () => Math.abs(sparse()));
      const row = {
        Wz,
        Wy: listOf(inputs, (i) => (hasWy && i !== unused ? sparse() : 0)),
        b: hasBiases ? number() : 0,
      };
      const kind = j === 0 ? -1 : random.integer(14);
      const other = pick(random, rows);
      if (kind === 0) rows.push(other);
      else if (kind === 1) rows.push({ Wz: other.Wz, Wy: other.Wy.map((w) => -w), b: -other.b });
      else if (kind === 2) rows.push({ Wz: Wz.map(() => 0), Wy: row.Wy.map(() => 0), b: pick(random, [0, row.b]) });
      else rows.push(kind === 3 ? { ...row, b: -50 } : row);
    }
    return { ...(before && { Wz: rows.map((r) => r.Wz) }), Wy: rows.map((r) => r.Wy), b: rows.map((r) => r.b) };
  });
}

/** Bounds and rows around one point, with fixed inputs, equalities and repeated rows. A few are infeasible. */
function randomConstraints(random, inputs, number) {
  const around = (centre) => {
    const [below, above] = [centre - Math.abs(number()), centre + Math.abs(number())];
    const kinds = [
      [below, above],
      [below, above],
      [below, above],
      [below, null],
      [null, above],
      [null, null],
      [centre, centre],
    ];
    return pick(random, kinds);
  };
  const point = listOf(inputs, number);
  const bounds = point.map(around);
  const A = [];
  for (let left = pick(random, [0, 0, 1, 2, inputs, 2 * inputs]); left > 0; left--) {
    A.push(A.length > 0 && random.uniform() < 0.15 ? pick(random, A) : listOf(inputs, number));
  }
  const ranges = A.map((row) => around(dot(row, point) + (random.uniform() < 0.03 ? 5 : 0)));
  const side = (pairs, index) => pairs.map((pair) => pair[index]);
  return { lower: side(bounds, 0), upper: side(bounds, 1), A, rowLower: side(ranges, 0), rowUpper: side(ranges, 1) };
}

/** `{ layers, activation, domain, linear }`. `size` bounds the number of inputs, and a third of each layer's width. */
export function randomCase(seed, activations, size = 6) {
  const random = new Random(seed);
  const inputs = 1 + random.integer(size);
  const hidden = listOf(pick(random, [0, 1, 1, 2, 2, 2, 3, 4]), () => 1 + random.integer(3 * size));
  const number = random.uniform() < 0.5 ? () => random.integer(5) - 2 : () => random.normal();
  const layers =
    random.uniform() < 0.3 ? plainLayers(random, inputs, hidden) : awkwardLayers(random, inputs, hidden, number);
  const constraints = randomConstraints(random, inputs, number);
  return {
    layers,
    activation: pick(random, activations),
    domain: pick(random, ["simplex", {}, { lower: -1, upper: 1 }, constraints, constraints, constraints]),
    linear: listOf(inputs, random.uniform() < 0.5 ? () => 0 : number),
  };
}

/** A `randomCase` in which each layer picks its own activation, and which may have a `quadratic`. */
export function mixedCase(seed, activations, quadratics = [0, 0, 1e-3, 0.5, 10]) {
  const problem = randomCase(seed, activations);
  const random = new Random(-seed);
  const last = problem.layers.length - 1;
  const layers = problem.layers.map((layer, i) =>
    i < last ? { ...layer, activation: pick(random, activations) } : layer,
  );
  return { ...problem, layers, quadratic: pick(random, quadratics) };
}

/** A ReLU case that float64 finds hard: weights from 1e-6 to 1e6, or else units that differ in their last digits. */
export function hardCase(seed) {
  const random = new Random(seed);
  const inputs = 2 + random.integer(7);
  const hidden = listOf(1 + random.integer(3), () => 3 + random.integer(12));
  const isMixed = seed % 3 > 0;
  const number = () => random.normal() * (isMixed ? 10 ** (12 * random.uniform() - 6) : 1);
  const layers = [...hidden, 1].map((units, layer) => {
    const rows = [];
    for (let j = 0; j < units; j++) {
      const fresh = [listOf(hidden[layer - 1] ?? 0, () => Math.abs(number())), listOf(inputs, number), [number()]];
      const [noise, sign] = [10 ** (-6 - 8 * random.uniform()), pick(random, [1, -1])];
      const near = (part, i) => part.map((entry) => (i > 0 ? sign : 1) * entry * (1 + noise * random.normal()));
      rows.push(!isMixed && j > 0 && random.uniform() < 0.6 ? pick(random, rows).map(near) : fresh);
    }
    return { ...(layer > 0 && { Wz: rows.map((r) => r[0]) }), Wy: rows.map((r) => r[1]), b: rows.map((r) => r[2][0]) };
  });
  const some = (bound) => listOf(inputs, () => pick(random, [bound, null]));
  const A = listOf(random.integer(4), () => listOf(inputs, () => random.integer(5) - 2));
  const polytope = { lower: some(-4), upper: some(4), A, rowUpper: A.map(() => random.integer(64) / 8) };
  const domain = pick(random, [{}, { lower: -4, upper: 4 }, "simplex", polytope, polytope]);
  return { layers, activation: "relu", domain, linear: listOf(inputs, () => 0) };
}

/** Any domain with all its parts spelt out. */
export function spellOut(domain, inputs) {
  if (domain === "simplex")
    return spellOut({ lower: 0, A: [listOf(inputs, () => 1)], rowLower: [1], rowUpper: [1] }, inputs);
  const A = domain.A ?? [];
  const side = (bounds, length, none) => listOf(length, (i) => (Array.isArray(bounds) ? bounds[i] : bounds) ?? none);
  return {
    lower: side(domain.lower, inputs, -Infinity),
    upper: side(domain.upper, inputs, Infinity),
    A,
    rowLower: side(domain.rowLower, A.length, -Infinity),
    rowUpper: side(domain.rowUpper, A.length, Infinity),
  };
}

/**
 * The same case with each input in a unit from 1e-6 to 1e6 and some shifted; its optimum is `factor` times as large.
 */
export function inRawUnits({ layers, activation, domain, linear }, seed) {
  const random = new Random(seed);
  const unit = () => 10 ** (12 * random.uniform() - 6);
  const units = linear.map(unit);
  const origin = units.map((size) => size * pick(random, [0, 0, 3, 100]));
  const factor = unit();
  const perUnit = (row) => row.map((entry, i) => entry / units[i]);
  const raw = layers.map(({ Wz, Wy, b }, layer) => {
    const isLast = layer === layers.length - 1;
    const scale = (row) => row.map((entry) => (isLast ? factor * entry : entry));
    const rows = Wy.map((row) => perUnit(isLast ? row.map((entry, i) => entry + linear[i]) : row));
    return { Wz: Wz?.map(scale), Wy: rows.map(scale), b: scale(b.map((bias, j) => bias - dot(rows[j], origin))) };
  });
  const { lower, upper, A, rowLower, rowUpper } = spellOut(domain, linear.length);
  const rowUnits = A.map(unit);
  const inputBounds = (bounds) => bounds.map((bound, i) => bound * units[i] + origin[i]);
  const rowBounds = (bounds) => bounds.map((bound, r) => rowUnits[r] * (bound + dot(perUnit(A[r]), origin)));
  const rawDomain = {
    lower: inputBounds(lower),
    upper: inputBounds(upper),
    A: A.map((row, r) => perUnit(row).map((entry) => entry * rowUnits[r])),
    rowLower: rowBounds(rowLower),
    rowUpper: rowBounds(rowUpper),
  };
  return { layers: raw, activation, domain: rawDomain, linear: linear.map(() => 0), factor };
}

/** Whether `y` keeps the bounds exactly and the rows to rounding. */
function isInside(domain, y) {
  const { lower, upper, A, rowLower, rowUpper } = spellOut(domain, y.length);
  return (
    y.every((entry, i) => entry >= lower[i] && entry <= upper[i]) &&
    A.every((row, r) => {
      const slack = 1e-11 * (1 + dot(row.map(Math.abs), y.map(Math.abs)));
      return dot(row, y) >= rowLower[r] - slack && dot(row, y) <= rowUpper[r] + slack;
    })
  );
}

/** What is wrong with an `"optimal"` or `"unbounded"` result, going by the definition of the function. */
export function resultFaults(problem, { status, y, value, lowerBound, ray }) {
  const objective = (point) => evaluate(problem, point) + dot(problem.linear, point);
  const along = (distance) => Array.from(y, (entry, i) => entry + distance * ray[i]);
  const slack = 1e-8 * ((problem.factor ?? 1) + Math.abs(value));
  const checks = {
    optimal: {
      "y is outside": () => isInside(problem.domain, Array.from(y)),
      "the value is not that of y": () => Math.abs(objective(y) - value) <= slack,
      "the gap is open": () => lowerBound <= value && value - lowerBound <= 100 * slack,
    },
    unbounded: {
      "the ray leaves the domain": () => isInside(problem.domain, along(0)) && isInside(problem.domain, along(1e6)),
      "the ray does not lead down": () => objective(along(2e9)) < objective(along(1e9)),
      "the value is finite": () => value === -Infinity && lowerBound === -Infinity,
    },
  };
  return Object.entries(checks[status] ?? {}).flatMap(([fault, holds]) => (holds() ? [] : [fault]));
}
