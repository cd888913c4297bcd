export { ConvexAutoregressive, type ForecastOptions, type SampleOptions } from "./autoregressive.js";
export type { Backtest, BacktestForecast, BacktestOptions } from "./backtest.js";
export type { AutoregressiveReport, CovariateOptions } from "./family.js";
export type { AutoregressiveOptions } from "./options.js";
export type { Forecast } from "./paths.js";
export type { ContextWindow } from "./window.js";
