/** Scales, ticks, titles and legends: all of a chart but its marks. */
import { element, MUTED, RULE, text, textWidth } from "./svg.js";

export type Range = readonly [number, number];

export interface Axis {
  label?: string;
  /** Default: the data's range. */
  range?: Range;
  log?: boolean;
  /** The words at a tick. Default: its number. */
  format?(tick: number): string;
}

export interface Scale {
  range: Range;
  ticks: number[];
  format(tick: number): string;
  /** From the data's units to pixels. */
  at(value: number): number;
}

export interface Key {
  label?: string;
  /** A sample of the marks, centred on a point. */
  swatch(x: number, y: number): string[];
}

/** A piece of a picture, drawn from the origin. */
export interface Chart {
  width: number;
  height: number;
  svg: string;
}

/** Where the marks go, and what stands around them. */
export interface Frame {
  title: string;
  left: number;
  top: number;
  width: number;
  height: number;
  legend: string[];
}

const LINE_HEIGHT = 18;
const TITLE_HEIGHT = 40;
const MARGIN_RIGHT = 24;
const MARGIN_BOTTOM = 50;

function linearTicks([low, high]: Range): number[] {
  const power = 10 ** Math.floor(Math.log10((high - low) / 7));
  const step = power * ([1, 2, 5].find((factor) => (high - low) / (factor * power) <= 7) ?? 10);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

function logTicks([low, high]: Range): number[] {
  const decades = Math.log10(high / low);
  if (decades < 1) return linearTicks([low, high]);
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / 8)) {
    for (const factor of decades < 3 ? [1, 2, 5] : [1]) ticks.push(factor * 10 ** power);
  }
  return ticks.filter((tick) => tick >= low && tick <= high);
}

function formatTick(value: number): string {
  const rounded = Number(value.toPrecision(10));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e6);
  return (isPlain ? String(rounded) : rounded.toExponential().replace("+", "")).replaceAll("-", "−");
}

/** A scale onto `pixels` that holds all of `values`, with `padding` as a share of their range. */
export function makeScale(axis: Axis, values: number[], pixels: Range, padding: number): Scale {
  const warp = axis.log ? Math.log10 : (value: number): number => value;
  const warped = (axis.range ?? values).map(warp).filter(Number.isFinite);
  if (warped.length === 0) throw new RangeError(`the axis "${axis.label ?? ""}" has no value to show`);
  const least = warped.reduce((a, b) => Math.min(a, b));
  const greatest = warped.reduce((a, b) => Math.max(a, b));
  const slack = least === greatest ? Math.abs(least) / 10 || 1 : axis.range ? 0 : padding * (greatest - least);
  const [low, high] = [least - slack, greatest + slack];
  const range: Range = axis.log ? [10 ** low, 10 ** high] : [low, high];
  return {
    range,
    ticks: (axis.log ? logTicks : linearTicks)(range),
    format: axis.format ?? formatTick,
    at: (value) => pixels[0] + ((warp(value) - low) / (high - low)) * (pixels[1] - pixels[0]),
  };
}

/** Lays out a title, with the labelled keys in rows beneath it, above a plot of the given size. */
export function makeFrame(title: string, keys: Key[], left: number, width: number, height: number): Frame {
  const legend = [];
  let [x, y] = [left, TITLE_HEIGHT + 8];
  for (const { label, swatch } of keys) {
    if (label === undefined) continue;
    if (x > left && x + 26 + textWidth(label) > left + width) [x, y] = [left, y + LINE_HEIGHT];
    legend.push(...swatch(x + 10, y - 4), text(label, x + 26, y));
    x += textWidth(label) + 36;
  }
  return { title, left, top: legend.length > 0 ? y + 12 : TITLE_HEIGHT, width, height, legend };
}

export function xAxis({ left, top, width, height }: Frame, scale: Scale, label = ""): string[] {
  const bottom = top + height;
  const ticks = scale.ticks.flatMap((tick) => [
    element("path", { d: `M${scale.at(tick).toFixed(1)} ${top}V${bottom}`, stroke: RULE }),
    text(scale.format(tick), scale.at(tick), bottom + 17, "middle", { fill: MUTED }),
  ]);
  return [...ticks, text(label, left + width / 2, bottom + 37, "middle")];
}

export function yAxis({ left, top, width, height }: Frame, scale: Scale, label = ""): string[] {
  const ticks = scale.ticks.flatMap((tick) => [
    element("path", { d: `M${left} ${scale.at(tick).toFixed(1)}h${width}`, stroke: RULE }),
    text(scale.format(tick), left - 7, scale.at(tick) + 4, "end", { fill: MUTED }),
  ]);
  return [...ticks, text(label, -top - height / 2, 20, "middle", { transform: "rotate(-90)" })];
}

/** The finished chart: `behind` the marks stand the axes, and the marks are cut off at the plot's edge. */
export function assemble({ title, left, top, width, height, legend }: Frame, behind: string[], marks: string[]): Chart {
  const box = { x: left, y: top, width, height };
  const parts = [
    text(title, left, 26, "start", { "font-size": 15, "font-weight": 600 }),
    ...legend,
    ...behind,
    element("svg", { ...box, viewBox: `${left} ${top} ${width} ${height}` }, marks),
    element("rect", { ...box, fill: "none", stroke: "#cbd0d8" }),
  ];
  return { width: left + width + MARGIN_RIGHT, height: top + height + MARGIN_BOTTOM, svg: parts.join("\n") };
}
