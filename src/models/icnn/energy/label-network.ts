/** The network of the two models whose y is a label, with entries from 0 to 1. */
import { alike, type Blueprint } from "../../training/blueprint.js";
import { JOINT_LABELS, PARTIAL_LABELS } from "../defaults.js";
import type { ImageOptions } from "./convolutions.js";
import { type Architecture, networkBlueprint } from "./network.js";

export function labelArchitecture(
  options: { hidden: readonly number[]; convexIn: "xy" | "y" } & ImageOptions,
): Architecture {
  const { hidden, convexIn, image, convolutions } = options;
  return { hidden, activation: "relu", isJoint: convexIn === "xy", image, convolutions };
}

export function labelBlueprint(architecture: Architecture, xSpreads: Float64Array, labels: number): Blueprint {
  return networkBlueprint(
    architecture,
    architecture.isJoint ? JOINT_LABELS : PARTIAL_LABELS,
    xSpreads,
    alike(labels, labels ** -0.5),
  );
}
