import { solveGroupLasso } from "convexnet";
import { type Case, jsonCases } from "../case.js";
import { type GroupLassoReference, groupLassoFaults, problemOf } from "../proximal-answer.js";

export default function cases(folder: string): Case[] {
  return jsonCases<GroupLassoReference>(folder, (reference) =>
    groupLassoFaults(reference, solveGroupLasso(problemOf(reference)), reference.optimum),
  );
}
