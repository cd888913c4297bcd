/** What the page and its workers say to each other. */

/** Points in the square from −1 to 1, and their labels: 0 for blue and 1 for orange. */
export interface Points {
  X: number[][];
  labels: number[];
}

export type WindowName = "nearest" | "previous";

export type Job = ({ name: "icnn" | "relu" } & Points) | { name: "digits"; window: WindowName; seed: number };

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

export interface Update {
  /** What to say under the picture. */
  text?: string;
  picture?: Picture;
  /** The next value of the curve. */
  measure?: number;
  state?: "done" | "failed";
}

/** An update on the job of one order. */
export interface Report extends Update {
  id: number;
}
