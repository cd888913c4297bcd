/** Line, scatter and bar charts, saved side by side as SVG. */
import { contours } from "d3-contour";
import { type Axis, assemble, type Chart, type Frame, makeFrame, makeScale, type Scale, xAxis, yAxis } from "./axes.js";
import { writeOutput } from "./output.js";
import { element, INK, MUTED, PALETTE, round, text, textWidth } from "./svg.js";

type Mark = "line" | "dashed" | "dots" | "star" | "band";

export interface Series {
  /** Its entry in the legend, if it has one. */
  label?: string;
  points: readonly (readonly number[])[];
  /** A place in the palette. Default: the series' own place. */
  color?: number;
  /** Default: the chart's own kind of mark. A band's points are `[x, low, high]`. */
  mark?: Mark;
}

/** A function of the plane, drawn as filled contours. */
export interface Field {
  /** One value for each `[x, y]`. */
  values(points: number[][]): ArrayLike<number>;
  /** Where the shade changes. Default: ten shades of equal area, darkest where the function is least. */
  thresholds?: number[];
  /** Places in the palette, one more than there are thresholds, for regions that belong to series. */
  colors?: number[];
  /** Samples along each side. Default 120. */
  resolution?: number;
}

export interface Plot {
  title: string;
  x?: Axis;
  y?: Axis;
  series: Series[];
  field?: Field;
}

export interface Bars {
  title: string;
  /** What the logarithmic axis measures. */
  label: string;
  bars: { label: string; value: number; text?: string }[];
  /** The value that the bars start from; one that falls short points left. Default 1. */
  baseline?: number;
}

const MARGIN_LEFT = 72;
const STAR = "m0-10 2.9 6.1 6.6.8-4.9 4.6 1.3 6.6-5.9-3.3-5.9 3.3 1.3-6.6-4.9-4.6 6.6-.8z";

function colorAt(place: number): string {
  return PALETTE[place % PALETTE.length];
}

/** A colour mixed with white; `strength` 1 is the colour itself. */
function tint(color: string, strength: number): string {
  const channels = [1, 3, 5].map((at) => 255 - strength * (255 - Number.parseInt(color.slice(at, at + 2), 16)));
  return `rgb(${channels.map(Math.round).join(",")})`;
}

function pathThrough(points: readonly (readonly number[])[]): string {
  return points.map(([x, y], i) => `${i === 0 ? "M" : "L"}${round(x)} ${round(y)}`).join("");
}

/** The marks for points in pixels. A band's points are its outline. */
function drawMarks(mark: Mark, points: number[][], color: string): string[] {
  const solid = { fill: color, stroke: "#fff", "stroke-width": 0.7 };
  if (mark === "dots") return points.map(([cx, cy]) => element("circle", { cx, cy, r: 3.2, ...solid }));
  if (mark === "star") return points.map((point) => element("path", { d: pathThrough([point]) + STAR, ...solid }));
  const d = pathThrough(points);
  if (mark === "band") return [element("path", { d, fill: color, opacity: 0.18 })];
  const stroke = { fill: "none", stroke: color, "stroke-width": 2, "stroke-linejoin": "round" };
  return [element("path", { d, ...stroke, "stroke-dasharray": mark === "dashed" ? "5 3" : undefined })];
}

function swatchPoints(mark: Mark, x: number, y: number): number[][] {
  if (mark === "dots" || mark === "star") return [[x, y]];
  if (mark === "band") return [-10, 10, 10, -10].map((step, i) => [x + step, y + (i < 2 ? -5 : 5)]);
  return [-10, 10].map((step) => [x + step, y]);
}

/** Leaves out what has no place, such as zero on a logarithmic axis. */
function toPixels({ points, mark }: Series, x: Scale, y: Scale): number[][] {
  const place = (column: number): number[][] =>
    points.map((point) => [x.at(point[0]), y.at(point[column])]).filter((pair) => pair.every(Number.isFinite));
  return mark === "band" ? [...place(1), ...place(2).reverse()] : place(1);
}

function deciles(values: number[]): number[] {
  const sorted = values.toSorted((a, b) => a - b);
  return Array.from({ length: 9 }, (_, i) => sorted[Math.floor(((i + 1) * sorted.length) / 10)]);
}

function drawField(field: Field, { left, top, width, height }: Frame, x: Scale, y: Scale): string[] {
  const side = field.resolution ?? 120;
  const along = ({ range: [low, high] }: Scale, cell: number): number => low + ((cell + 0.5) / side) * (high - low);
  const grid = Array.from({ length: side * side }, (_, i) => [along(x, i % side), along(y, Math.floor(i / side))]);
  const values = Array.from(field.values(grid));
  const thresholds = field.thresholds ?? deciles(values);
  const shade = (band: number): string =>
    field.colors ? tint(colorAt(field.colors[band]), 0.2) : tint(PALETTE[0], 0.55 - (0.52 * band) / thresholds.length);
  const place = ([i, j]: number[]): number[] => [left + (i / side) * width, top + (1 - j / side) * height];
  const regions = contours().size([side, side]).thresholds(thresholds)(values);
  return [
    element("rect", { x: left, y: top, width, height, fill: shade(0) }),
    ...regions.map(({ coordinates }, i) => {
      const rings = coordinates.flat().map((ring) => `${pathThrough(ring.map(place))}z`);
      return element("path", { d: rings.join(""), fill: shade(i + 1), stroke: "#fff", "fill-rule": "evenodd" });
    }),
  ];
}

function drawPlot(plot: Plot, usual: Mark, width: number, height: number): Chart {
  const keys = plot.series.map(({ label, color, mark = usual }, i) => {
    const draw = (points: number[][]): string[] => drawMarks(mark, points, colorAt(color ?? i));
    return { label, draw, swatch: (x: number, y: number) => draw(swatchPoints(mark, x, y)) };
  });
  const frame = makeFrame(plot.title, keys, MARGIN_LEFT, width, height);
  const points = plot.series.flatMap((series) => series.points);
  const xValues = points.map((point) => point[0]);
  const yValues = points.flatMap((point) => point.slice(1));
  const x = makeScale(plot.x ?? {}, xValues, [frame.left, frame.left + width], usual === "dots" ? 0.06 : 0);
  const y = makeScale(plot.y ?? {}, yValues, [frame.top + height, frame.top], 0.06);
  const field = plot.field ? drawField(plot.field, frame, x, y) : [];
  const marks = plot.series.flatMap((series, i) => keys[i].draw(toPixels(series, x, y)));
  return assemble(frame, [...xAxis(frame, x, plot.x?.label), ...yAxis(frame, y, plot.y?.label)], [...field, ...marks]);
}

export function lineChart(plot: Plot, width = 440): Chart {
  return drawPlot(plot, "line", width, 280);
}

export function scatterChart(plot: Plot): Chart {
  return drawPlot(plot, "dots", 300, 300);
}

/** Horizontal bars on a logarithmic axis. */
export function barChart({ title, label, bars, baseline = 1 }: Bars): Chart {
  const pitch = 22;
  const left = 24 + Math.max(...bars.map((bar) => textWidth(bar.label)));
  const frame = makeFrame(title, [], left, 460, pitch * bars.length + 8);
  const x = makeScale({ log: true }, [baseline, ...bars.map((bar) => bar.value)], [left, left + frame.width], 0.14);
  const start = x.at(baseline);
  const middle = (i: number): number => frame.top + 4 + pitch * (i + 0.5);
  const marks = bars.flatMap((bar, i) => {
    const end = x.at(bar.value);
    const fill = colorAt(bar.value < baseline ? 1 : 0);
    return [
      element("rect", { x: Math.min(start, end), y: middle(i) - 7, width: Math.abs(end - start), height: 14, fill }),
      text(bar.text ?? String(Number(bar.value.toPrecision(3))), Math.max(start, end) + 5, middle(i) + 4),
    ];
  });
  const labels = bars.map((bar, i) => text(bar.label, left - 8, middle(i) + 4, "end"));
  const rule = element("path", { d: `M${round(start)} ${frame.top}v${frame.height}`, stroke: MUTED });
  return assemble(frame, [...xAxis(frame, x, label), ...labels], [...marks, rule]);
}

/** The charts as the panels of one SVG picture, `columns` to a row. */
export function renderCharts(charts: Chart[], columns = charts.length): string {
  const cellWidth = Math.max(...charts.map((chart) => chart.width));
  const cellHeight = Math.max(...charts.map((chart) => chart.height));
  const [width, height] = [cellWidth * columns, cellHeight * Math.ceil(charts.length / columns)];
  const panels = charts.map((chart, i) => {
    // Panels stand on a common line, so that their plots align whatever their legends take.
    const [x, y] = [cellWidth * (i % columns), cellHeight * (Math.floor(i / columns) + 1) - chart.height];
    return element("g", { transform: `translate(${x} ${y})` }, [chart.svg]);
  });
  const font = { "font-family": "Helvetica, Arial, sans-serif", "font-size": 12, fill: INK };
  const root = { xmlns: "http://www.w3.org/2000/svg", width, height, viewBox: `0 0 ${width} ${height}`, ...font };
  return `${element("svg", root, [element("rect", { width, height, fill: "#fff" }), ...panels])}\n`;
}

/** Writes out/NAME.svg. */
export function saveCharts(name: string, charts: Chart[], columns?: number): void {
  writeOutput(`${name}.svg`, renderCharts(charts, columns));
}
