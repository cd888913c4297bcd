import * as v from "valibot";
import { readOptions } from "../../common/options.js";
import {
  type ConvexReluOptions,
  type ConvexReluSettings,
  checkSettings,
  convexReluEntries,
} from "../convex-relu/options.js";
import { type ContextWindow, windowOption } from "./window.js";

/** The options of `ConvexAutoregressive`. */
export interface AutoregressiveOptions extends ConvexReluOptions {
  /** The earlier entries that a prediction sees. Default: the previous 10. */
  window?: ContextWindow;
}

/** The options, with every default that does not depend on the data. */
export type Settings = ConvexReluSettings & { window: ContextWindow };

export function readSettings(options: unknown): Settings {
  const schema = v.strictObject({ window: windowOption(), ...convexReluEntries("logistic", "relaxed") });
  return checkSettings(readOptions(schema, options));
}
