/** What the page and its workers say to each other. */

/** Points in the square from −1 to 1, and their labels: 0 for blue and 1 for orange. */
export interface Points {
  X: number[][];
  labels: number[];
}

export type WindowName = "positions" | "previous";

export type Job =
  | ({ name: "icnn" | "relu" } & Points)
  | { name: "decision" | "forecast"; seed: number }
  | { name: "digits"; window: WindowName; seed: number };

/** Ends the worker's present job, and starts another if there is one. */
export interface Order {
  id: number;
  job?: Job;
}

/** A square picture, row by row from the top, with values from 0 to 1. */
export interface Picture {
  side: number;
  values: Float32Array;
}

/** The side of the square of inputs in which costs are measured. */
export const INPUT_RANGE = 10;

/** Measured costs and their fit. */
export interface Costs {
  X: number[][];
  /** From 0 for the lowest to 1 for the highest. */
  shades: number[];
  /** The corners of the region near the data. */
  region: number[][];
  /** The fitted model's file. */
  file: Uint8Array;
}

/** A series, whose last entries were held back and forecast. */
export interface Outlook {
  series: number[];
  mean: number[];
  /** The lower and the upper edge of the band. */
  band: number[][];
}

/** What a panel draws. */
export interface Scene {
  picture?: Picture;
  costs?: Costs;
  outlook?: Outlook;
}

export interface Update {
  /** What to say under the picture. */
  text?: string;
  scene?: Scene;
  /** The next value of the curve. */
  measure?: number;
  state?: "done" | "failed";
}

/** An update on the job of one order. */
export interface Report extends Update {
  id: number;
}
