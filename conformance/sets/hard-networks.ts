import { type Case, jsonCases } from "../case.js";
import { type HardNetwork, hardNetworkFaults } from "../network-answer.js";

export default function cases(folder: string): Case[] {
  return jsonCases<HardNetwork>(folder, hardNetworkFaults);
}
