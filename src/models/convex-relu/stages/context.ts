import type { Random } from "../../../common/random.js";
import type { Task } from "../../../common/task.js";
import type { Dataset } from "../dataset.js";
import type { Network } from "../network.js";
import type { FitSettings } from "../options.js";

/** What every stage of one fit works from. */
export interface Context {
  dataset: Dataset;
  settings: FitSettings & { gates: number };
  beta: number;
  random: Random;
  /** The score on the validation data, if there is any. */
  validate?: (network: Network) => Task<number>;
}
