import type { Row } from "./harness.js";

function formatTime(ms: number): string {
  const [value, unit] = ms >= 1000 ? [ms / 1000, "s"] : ms >= 1 ? [ms, "ms"] : [ms * 1000, "µs"];
  return `${Number(value.toPrecision(3))} ${unit}`;
}

export function formatRatio(ratio: number): string {
  return `${Number(ratio.toPrecision(ratio < 1 ? 2 : 3))}×`;
}

export const TABLE_HEAD =
  "| Call | Input | convexnet | Peer or baseline | Its time | Ratio |\n| --- | --- | --: | --- | --: | --: |";

/** A row as a line of a Markdown table. */
export function formatRow({ feature, input, ours, peer, theirs, ratio, note }: Row): string {
  const cells = [
    feature,
    note ? `${input} (${note})` : input,
    formatTime(ours),
    peer,
    formatTime(theirs),
    formatRatio(ratio),
  ];
  return `| ${cells.join(" | ")} |`;
}
