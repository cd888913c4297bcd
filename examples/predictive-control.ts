/**
 * Predictive control of a building. A chiller's power is learnt from its log. Each hour a program plans the next 24
 * under the day's prices, and the first hour of the plan is carried out on the true plant.
 *
 *     npm run example -- predictive-control
 *
 * The building is simulated, so the true optimum is known: one program over the whole run, with the true power.
 */
import { type Expression, IcnnRegressor, type Operand, Program, type ProgramResult, randn } from "convexnet";
import { lineChart, saveCharts } from "./support/chart.js";
import { withProgress } from "./support/progress.js";

const HOURS = 72;
const HORIZON = 24;
const COMFORT = { lower: 21, upper: 25 };
const MAX_COOLING = 400;
const MAX_RAMP = 120;

const outside = (hour: number): number => 28 + 6 * Math.sin(((hour - 9) * Math.PI) / 12) + 2 * Math.sin(hour / 17);
const price = (hour: number): number => (hour % 24 >= 13 && hour % 24 < 20 ? 0.32 : 0.11);
/** The room's temperature an hour later is 0.9·temperature + drift − cooling / 200. */
const drift = (hour: number): number => 0.1 * outside(hour) + 0.35;
/** The true power in kW is a·cooling + b·cooling². */
const powerLaw = (air: number): [number, number] => [0.1 + 0.004 * air, 0.00002 * air];

function truePower(cooling: number, air: number): number {
  const [a, b] = powerLaw(air);
  return a * cooling + b * cooling ** 2;
}

interface State {
  temperature: number;
  cooling: number;
}

type Power = (cooling: Expression, air: number) => Expression;

/** The modelling: the cheapest cooling from `state` on that keeps the room comfortable. */
function planAhead(power: Power, state: State, first: number, hours: number, warmStart?: ProgramResult) {
  const plan = new Program();
  const cooling = plan.variables(hours, { lower: 0, upper: MAX_COOLING });
  const temperatures = plan.variables(hours, COMFORT);
  const costs = cooling.map((now, t) => {
    const before: Operand = temperatures[t - 1] ?? state.temperature;
    const kept = Program.sum([before]).times(0.9);
    plan.subjectTo(temperatures[t].equals(kept.plus(drift(first + t)).minus(now.times(1 / 200))));
    const move = now.minus(cooling[t - 1] ?? state.cooling);
    plan.subjectTo(move.abs().atMost(MAX_RAMP));
    return power(now, outside(first + t)).times(price(first + t));
  });
  const result = plan.minimize(Program.sum(costs)).solve({ warmStart });
  if (result.status !== "optimal") throw new Error(`the plan at hour ${first} is ${result.status}`);
  return { result, cooling: cooling.map((own) => result.value(own)) };
}

/** Runs the true plant under a controller. */
function simulate(control: (state: State, hour: number) => number): { states: State[]; cost: number } {
  const states = [{ temperature: 24, cooling: 100 }];
  let cost = 0;
  for (let hour = 0; hour < HOURS; hour++) {
    const cooling = control(states[hour], hour);
    states.push({ temperature: 0.9 * states[hour].temperature + drift(hour) - cooling / 200, cooling });
    cost += price(hour) * truePower(cooling, outside(hour));
  }
  return { states, cost };
}

export default function main(): void {
  const noise = randn([500], { seed: 1 }).data;
  const log = Array.from(noise, (_, i) => [(i * 247) % (MAX_COOLING + 1), outside(i)]);
  const metered = log.map(([cooling, air], i) => truePower(cooling, air) + 3 * noise[i]);
  const model = new IcnnRegressor({ convexInputs: [0] });
  withProgress("Fitting the chiller's power", (onProgress) => model.fit(log, metered, { onProgress }));

  let last: ProgramResult | undefined;
  const began = performance.now();
  const predictive = simulate((state, hour) => {
    const { result, cooling } = planAhead((own, air) => model.at([own, air]), state, hour, HORIZON, last);
    last = result;
    return cooling[0];
  });
  const msEach = (performance.now() - began) / HOURS;

  const exact: Power = (own, air) => own.times(powerLaw(air)[0]).plus(own.squared().times(powerLaw(air)[1]));
  const ideal = planAhead(exact, predictive.states[0], 0, HOURS + HORIZON).cooling;
  const runs = {
    "learnt model, closed loop": predictive,
    "true optimum": simulate((_, hour) => ideal[hour]),
    thermostat: simulate((state, hour) => Math.max(200 * (0.9 * state.temperature + drift(hour) - COMFORT.upper), 0)),
  };
  for (const [name, { cost }] of Object.entries(runs)) console.log(`${name}: ${cost.toFixed(2)} for ${HOURS} hours`);
  console.log(`Each plan took ${msEach.toFixed(1)} ms.`);

  const chart = (title: string, key: keyof State) =>
    lineChart({
      title,
      x: { label: "hour; power costs three times as much from 13:00 to 20:00" },
      series: Object.entries(runs).map(([label, { states }], i) => ({
        label,
        mark: i === 1 ? "dashed" : "line",
        color: [0, 1, 6][i],
        points: states.map((state, hour) => [hour, state[key]]),
      })),
    });
  saveCharts("predictive-control", [chart("Cooling, kW", "cooling"), chart("Room temperature, °C", "temperature")]);
}
