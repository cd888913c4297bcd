export {
  type AutoregressiveOptions,
  ConvexAutoregressive,
  type Forecast,
  type ForecastOptions,
  type SampleOptions,
} from "./autoregressive.js";
export type { ContextWindow } from "./window.js";
