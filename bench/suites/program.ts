import { ConvexReluNet, IcnnRegressor, Program, type ProgramResult, randn } from "convexnet";
import { Random } from "../../src/common/random.js";
import { compare, type Row, timeAll } from "../harness.js";
import { highsPeer, type Peer } from "../peers/lp.js";

const STEPS = 24;
/** A rolling horizon is timed over so many steps, since their work differs. */
const RESOLVES = 8;

const listOf = <Entry>(length: number, entry: (i: number) => Entry): Entry[] =>
  Array.from({ length }, (_, i) => entry(i));

type Plan = (steps: number, first: number) => Program;

/** At each step a fitted 64-64 cost and limit, of the weather and the controls, with ramp limits between steps. */
function planner(activation: "relu" | "softplus", controls: number): Plan {
  const random = new Random(controls);
  const X = listOf(256, () => listOf(controls + 1, () => 4 * random.uniform() - 2));
  const [cost, limit] = [0.4, -0.2].map((pull) => {
    const bowl = (row: number[]) => row.slice(1).reduce((sum, own, i) => sum + (own - pull * (row[0] + i + 1)) ** 2, 0);
    const convexInputs = listOf(controls, (i) => i + 1);
    return new IcnnRegressor({ hidden: [64, 64], activation, convexInputs, epochs: 40 }).fit(X, X.map(bowl));
  });
  const allowed = Math.max(...limit.predict([-1, 1].map((weather) => [weather, ...listOf(controls, () => 0.3)])));
  return (steps, first) => {
    const plan = new Program();
    const settings = listOf(steps, () => plan.variables(controls, { lower: -2, upper: 2 }));
    const costs = settings.map((now, t) => {
      const hour = first + t;
      const row = [Math.sin(hour / 3.8), ...now];
      plan.subjectTo(limit.at(row).atMost(allowed));
      for (const [i, before] of settings[t - 1]?.entries() ?? []) {
        plan.subjectTo(now[i].atMost(before.plus(0.15)));
        plan.subjectTo(now[i].atLeast(before.minus(0.15)));
      }
      const income = now[0].times(0.25 + 0.2 * Math.cos(hour / 3));
      return cost
        .at(row)
        .times(1 + 0.5 * Math.sin(hour / 2))
        .minus(income);
    });
    return plan.minimize(Program.sum(costs));
  };
}

/** Ours builds and solves; highs only solves, from the program that `toLp` has written out. */
function againstHighs(highs: Peer, feature: string, input: string, build: () => Program, gap: number): Promise<Row> {
  return compare<{ status: string; objective?: number }>({
    feature,
    input,
    ours: () => build().solve(),
    peers: { highs: highs(build().toLp()) },
    agree: (ours, theirs) =>
      ours.status === "optimal" && Math.abs(Number(ours.objective) / Number(theirs.objective) - 1) <= 2 * gap,
  });
}

async function againstBaseline(feature: string, input: string, peer: string, calls: (() => ProgramResult)[], per = 1) {
  const [ours, theirs] = await timeAll(calls);
  if (ours.result.status !== "optimal" || theirs.result.status !== "optimal") throw new Error(`${feature} is unsolved`);
  return { feature, input, ours: ours.ms / per, peer, theirs: theirs.ms / per, ratio: theirs.ms / ours.ms };
}

async function* horizons(highs: Peer, controls: number): AsyncIterable<Row> {
  const [kinked, smooth] = [planner("relu", controls), planner("softplus", controls)];
  const input = `${STEPS} steps, two 64-64 networks and ${controls} ${controls === 1 ? "control" : "controls"} a step`;
  // A model keeps the energies of the rows that it has seen, so each call gets weather that is new, if only by a hair.
  let calls = 0;
  const fresh = (): number => 1e-12 * ++calls;
  yield againstBaseline("Program with softplus", input, "the same with ReLU", [
    () => smooth(STEPS, fresh()).solve(),
    () => kinked(STEPS, fresh()).solve(),
  ]);
  const rolling = (isWarm: boolean) => {
    let hour = isWarm ? 0 : 0.5;
    let result = kinked(STEPS, hour).solve();
    return () => {
      for (let k = 0; k < RESOLVES; k++) {
        result = kinked(STEPS, ++hour).solve({ warmStart: isWarm ? result : undefined });
      }
      return result;
    };
  };
  const feature = "Program, warm, one step later";
  yield againstBaseline(feature, input, "a cold solve", [rolling(true), rolling(false)], RESOLVES);
  yield againstBaseline(`Program of ${10 * STEPS} steps`, input, `10 solves of ${STEPS} steps`, [
    () => kinked(10 * STEPS, fresh()).solve(),
    () => listOf(10, (k) => kinked(STEPS, k * STEPS + fresh()).solve())[9],
  ]);
  yield againstHighs(highs, "Program, built and solved", input, () => kinked(STEPS, fresh()), 1e-6);
}

/** Each machine's cost is fitted to a fixed cost, a price and a rising loss of its own. */
function dispatcher(): (share: number) => Program {
  const random = new Random(12);
  const machines = listOf(12, (seed) => {
    const capacity = 100 + 300 * random.uniform();
    const [fixed, price, loss] = [capacity * (4 + 3 * random.uniform()), 18 + 4 * random.uniform(), 8 / capacity];
    const loads = listOf(64, (i) => [(capacity * i) / 63]);
    const costs = loads.map(([load]) => fixed + price * load + loss * load ** 2);
    return {
      capacity,
      model: new IcnnRegressor({ hidden: [48, 48], activation: "relu", epochs: 60, seed }).fit(loads, costs),
    };
  });
  return (share) => {
    const plan = new Program();
    const loads = machines.map(({ capacity }) => plan.variable({ lower: 0, upper: capacity }));
    const costs = machines.map(({ capacity, model }, i) => {
      const on = plan.variable({ binary: true });
      plan.subjectTo(loads[i].atLeast(on.times(0.4 * capacity)));
      return model.at([loads[i]], { when: on });
    });
    plan.subjectTo(Program.sum(loads).equals(share * machines.reduce((total, { capacity }) => total + capacity, 0)));
    return plan.minimize(Program.sum(costs));
  };
}

function globalMinimum(highs: Peer): Promise<Row> {
  const X = randn([400, 5], { seed: 1 }).toArray<number[][]>();
  const y = X.map(([a, b, c, d, e]) => Math.sin(2 * a) * b + Math.cos(c + d) + 0.3 * (e * e + a * a + b * b));
  const net = new ConvexReluNet({ beta: 0.001, gates: 50 }).fit(X, y);
  const build = () => {
    const plan = new Program();
    return plan.minimize(net.at(plan.variables(5, { lower: -2, upper: 2 })));
  };
  return againstHighs(
    highs,
    "The global minimum of a ConvexReluNet",
    `${net.report.neurons} neurons, 5 inputs`,
    build,
    1e-4,
  );
}

export default async function* (): AsyncIterable<Row> {
  const highs = await highsPeer();
  yield* horizons(highs, 1);
  yield* horizons(highs, 3);
  const dispatch = dispatcher();
  for (const share of [0.3, 0.6]) {
    const input = `12 machines with 48-48 costs, at ${100 * share}% of their capacity`;
    yield againstHighs(highs, "Program with switches", input, () => dispatch(share), 1e-4);
  }
  yield globalMinimum(highs);
}
