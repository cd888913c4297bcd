/**
 * Which machines to run, and how hard. Each has a cost that is learnt from its log, a minimum load, and a price for
 * starting. One program meets a day's demand at the least cost.
 *
 *     npm run example -- dispatch
 *
 * The machines are simulated.
 */
import { type Expression, IcnnRegressor, Program, randn } from "convexnet";
import { lineChart, saveCharts } from "./support/chart.js";

/** The true cost of an hour at a load is fixed + price·load + loss·load². */
const MACHINES = [
  { name: "base", least: 160, most: 400, fixed: 1500, price: 14, loss: 0.012, start: 6000 },
  { name: "middle", least: 100, most: 250, fixed: 900, price: 19, loss: 0.02, start: 1500 },
  { name: "small", least: 50, most: 150, fixed: 500, price: 22, loss: 0.04, start: 400 },
  { name: "peak", least: 20, most: 100, fixed: 150, price: 31, loss: 0.06, start: 50 },
];
const bump = (hour: number, middle: number, width: number): number => Math.exp(-(((hour - middle) / width) ** 2));
const DEMAND = Array.from({ length: 24 }, (_, hour) => 270 + 330 * bump(hour, 9, 3) + 560 * bump(hour, 18.5, 3));

function learnCost({ least, most, fixed, price, loss }: (typeof MACHINES)[number], seed: number): IcnnRegressor {
  const noise = randn([200], { seed }).data;
  const loads = Array.from(noise, (_, i) => [least + ((most - least) * i) / (noise.length - 1)]);
  const costs = loads.map(([load], i) => (fixed + price * load + loss * load ** 2) * (1 + 0.005 * noise[i]));
  return new IcnnRegressor({ hidden: [16] }).fit(loads, costs);
}

/** The modelling. */
function dispatch(models: IcnnRegressor[]) {
  const plan = new Program();
  const costs: Expression[] = [];
  const loads = MACHINES.map(({ least, most, start }, i) => {
    const on = plan.variables(DEMAND.length, { binary: true });
    return plan.variables(DEMAND.length, { lower: 0, upper: most }).map((load, hour) => {
      plan.subjectTo(load.atLeast(on[hour].times(least)));
      costs.push(models[i].at([load], { when: on[hour] }));
      if (hour > 0) costs.push(Program.max([on[hour].minus(on[hour - 1]), 0]).times(start));
      return load;
    });
  });
  const balances = DEMAND.map((demand, hour) =>
    plan.subjectTo(Program.sum(loads.map((own) => own[hour])).equals(demand)),
  );
  const result = plan.minimize(Program.sum(costs)).solve();
  return {
    result,
    loads: loads.map((own) => own.map((load) => result.value(load))),
    prices: balances.map((balance) => result.dual(balance)),
  };
}

/** Each hour's values as a step. */
function steps(valuesAt: (hour: number) => number[]): number[][] {
  return DEMAND.flatMap((_, hour) => [hour, hour + 1].map((edge) => [edge, ...valuesAt(hour)]));
}

export default function main(): void {
  const models = MACHINES.map(learnCost);
  const began = performance.now();
  const { result, loads, prices } = dispatch(models);
  const ms = performance.now() - began;
  console.log(
    `${result.status}: the day costs ${result.objective.toFixed(0)}, and no plan less than ${result.bound.toFixed(0)}`,
  );
  console.log(`The solve took ${ms.toFixed(0)} ms. Nodes: ${result.nodes}.`);

  const below = (machine: number, hour: number) => loads.slice(0, machine).reduce((sum, own) => sum + own[hour], 0);
  const x = { label: "hour" };
  saveCharts("dispatch", [
    lineChart({
      title: "Load of each machine, stacked, MW",
      x,
      series: [
        ...MACHINES.map(({ name }, i) => ({
          label: name,
          mark: "band" as const,
          points: steps((hour) => [below(i, hour), below(i + 1, hour)]),
        })),
        { label: "demand", color: 6, points: steps((hour) => [DEMAND[hour]]) },
      ],
    }),
    lineChart({
      title: "Cost of one more MWh: the balance's dual",
      x,
      series: [{ points: steps((hour) => [prices[hour]]) }],
    }),
  ]);
}
