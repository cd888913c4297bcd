/** Two planes that share their points. */

import type { Scene } from "../messages.js";
import { BLUE, css, drawDot, drawLine, drawPicture, inkOf, ORANGE } from "./drawing.js";
import { chosen, Panel, startsAndStops } from "./panel.js";
import { PRESETS } from "./presets.js";

const KEY_STEPS: Record<string, number[]> = {
  ArrowLeft: [-0.1, 0],
  ArrowRight: [0.1, 0],
  ArrowUp: [0, 0.1],
  ArrowDown: [0, -0.1],
};
const CURSOR_SIZE = 9;

export function setUpPoints(): void {
  let points = PRESETS.moons();
  /** Where Enter puts a point. */
  let cursor = [0, 0];

  function paint(context: CanvasRenderingContext2D, size: number, { picture }: Scene): void {
    const at = ([x, y]: number[]): number[] => [(size * (1 + x)) / 2, (size * (1 - y)) / 2];
    // Blue at 0, clear at ½ and orange at 1.
    drawPicture(context, size, picture, (value) => [...(value < 0.5 ? BLUE : ORANGE), 130 * Math.abs(value - 0.5)]);
    for (const [i, point] of points.X.entries())
      drawDot(context, at(point), 4.2, css(points.labels[i] ? ORANGE : BLUE));
    if (!context.canvas.matches(":focus-visible")) return;
    const [x, y] = at(cursor);
    for (const [across, down] of [
      [CURSOR_SIZE, 0],
      [0, CURSOR_SIZE],
    ]) {
      drawLine(
        context,
        [
          [x - across, y - down],
          [x + across, y + down],
        ],
        inkOf(context),
        2,
      );
    }
  }

  const panels = ["icnn", "relu"].map((id) => new Panel(id, paint));
  function train(): void {
    if (new Set(points.labels).size < 2) {
      for (const panel of panels) panel.clear("Add points of both colours.");
      return;
    }
    panels[0].start({ name: "icnn", ...points });
    panels[1].start({ name: "relu", ...points });
  }
  function add(point: number[]): void {
    points.X.push(point);
    points.labels.push(Number(chosen("label")));
    train();
  }

  for (const panel of panels) {
    const { canvas } = panel;
    canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      add([(2 * offsetX) / canvas.clientWidth - 1, 1 - (2 * offsetY) / canvas.clientHeight]);
    });
    canvas.addEventListener("keydown", (event) => {
      const step = KEY_STEPS[event.key];
      if (step) cursor = cursor.map((value, axis) => Math.max(-0.9, Math.min(0.9, value + step[axis])));
      else if (event.key === "Enter" || event.key === " ") add(cursor);
      else return;
      event.preventDefault();
      panel.draw();
    });
    for (const name of ["focus", "blur"]) canvas.addEventListener(name, () => panel.draw());
  }

  for (const button of document.querySelectorAll<HTMLElement>("[data-preset]")) {
    button.addEventListener("click", () => {
      points = PRESETS[button.dataset.preset as string]();
      for (const panel of panels) panel.clear();
      train();
    });
  }
  startsAndStops(document.getElementById("train") as HTMLElement, panels, train);
  train();
}
