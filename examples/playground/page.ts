/** The page's controls. */
import { classColor, inkColor } from "./drawing.js";
import type { Points, WindowName } from "./messages.js";
import { Panel } from "./panel.js";
import { PRESETS } from "./presets.js";

const trainButton = document.getElementById("train") as HTMLButtonElement;
const sampleButton = document.getElementById("sample") as HTMLButtonElement;
const points: Points = PRESETS.moons();
const icnn = new Panel("icnn", "Margin loss", { color: classColor, points }, labelButtons);
const relu = new Panel("relu", "Duality gap, relative to the objective", { color: classColor, points }, labelButtons);
const digits = new Panel("digits", "Loss, in nats a pixel", { color: inkColor }, labelButtons);
let seed = 0;

function chosen(name: string): string {
  return (document.querySelector(`[name=${name}]:checked`) as HTMLInputElement).value;
}

function labelButtons(): void {
  trainButton.textContent = icnn.isRunning || relu.isRunning ? "Stop" : "Train";
  sampleButton.textContent = digits.isRunning ? "Stop" : "Sample";
}

function train(): void {
  if (new Set(points.labels).size < 2) {
    for (const panel of [icnn, relu]) panel.clear("Add points of both colours.");
    return;
  }
  icnn.start({ name: "icnn", ...points });
  relu.start({ name: "relu", ...points });
}

function sample(): void {
  digits.start({ name: "digits", window: chosen("window") as WindowName, seed: seed++ });
}

for (const { canvas } of [icnn, relu]) {
  canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    points.X.push([(2 * offsetX) / canvas.clientWidth - 1, 1 - (2 * offsetY) / canvas.clientHeight]);
    points.labels.push(Number(chosen("label")));
    train();
  });
}

for (const button of document.querySelectorAll<HTMLElement>("[data-preset]")) {
  button.addEventListener("click", () => {
    Object.assign(points, PRESETS[button.dataset.preset as string]());
    for (const panel of [icnn, relu]) panel.clear("");
    train();
  });
}

trainButton.addEventListener("click", () => {
  if (icnn.isRunning || relu.isRunning) for (const panel of [icnn, relu]) panel.stop();
  else train();
});
sampleButton.addEventListener("click", () => (digits.isRunning ? digits.stop() : sample()));
for (const input of document.querySelectorAll("[name=window]")) input.addEventListener("change", sample);

train();
sample();
