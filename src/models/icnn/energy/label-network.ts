/** The network of the two models whose y is a label, with entries from 0 to 1. */
import { alike, type Blueprint } from "../../training/blueprint.js";
import { type Architecture, networkBlueprint, type Proportions } from "./network.js";

/** A jointly convex network ties x to y only where y moves a unit across its kink, so that path must be strong. */
const JOINT: Proportions = { yGain: 0.4, biasDeviation: 0, outputGain: 4, xPace: 0.55, yPace: 3 };
/** A partially convex one has its slope for that, and starts nearly linear in y. */
const PARTIAL: Proportions = { yGain: 0.4, biasDeviation: 0, outputGain: 1, xPace: 1, yPace: 1 };

export function labelArchitecture(options: { hidden: readonly number[]; convexIn: "xy" | "y" }): Architecture {
  return { hidden: options.hidden, activation: "relu", isJoint: options.convexIn === "xy" };
}

export function labelBlueprint(architecture: Architecture, xSpreads: Float64Array, labels: number): Blueprint {
  return networkBlueprint(
    architecture,
    architecture.isJoint ? JOINT : PARTIAL,
    xSpreads,
    alike(labels, labels ** -0.5),
  );
}
