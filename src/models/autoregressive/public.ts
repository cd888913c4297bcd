export { ConvexAutoregressive, type Forecast, type ForecastOptions, type SampleOptions } from "./autoregressive.js";
export type { AutoregressiveReport } from "./family.js";
export type { AutoregressiveOptions } from "./options.js";
export type { ContextWindow } from "./window.js";
