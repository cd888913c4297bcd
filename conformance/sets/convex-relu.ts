import { solveConvexRelu } from "convexnet";
import { type Case, jsonCases } from "../case.js";
import { type ConvexReluReference, convexReluFaults, FORMS, problemOf } from "../proximal-answer.js";

export default function cases(folder: string): Case[] {
  return FORMS.flatMap((form) =>
    jsonCases<ConvexReluReference>(folder, (reference) => {
      const problem = { ...problemOf(reference), form };
      return convexReluFaults(problem, solveConvexRelu(problem), reference.optimum[form]);
    }).map(({ name, faults }) => ({ name: `${name}, ${form}`, faults })),
  );
}
