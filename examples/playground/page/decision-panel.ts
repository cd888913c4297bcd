/** The fitted costs under a budget. A worker fits; the best input takes a millisecond, so the page finds it itself. */
import { type Best, IcnnRegressor, loadModel } from "convexnet";
import { type Costs, INPUT_RANGE, type Scene } from "../messages.js";
import { BLUE, css, drawDot, drawLine, drawPicture, inkOf, ORANGE } from "./drawing.js";
import { Panel, startsAndStops } from "./panel.js";

/** The number of steps in the surface's shading, which show as contour lines. */
const LEVELS = 12;

function describe({ status, y, value, bound, heldBack }: Best, budget: string): string {
  if (status !== "optimal") return `No input near the data has a + b ≤ ${budget}.`;
  const found = `With a + b ≤ ${budget}: a = ${y[0].toFixed(2)}, b = ${y[1].toFixed(2)}.`;
  const proof = `The fitted cost is ${value.toFixed(3)}, and none is below ${bound.toFixed(3)}.`;
  return `${found} ${proof}${heldBack ? " Staying near the data holds it back." : ""}`;
}

export function setUpDecision(): void {
  const budget = document.getElementById("budget") as HTMLInputElement;
  let fitted: { costs: Costs; model: IcnnRegressor } | undefined;
  let seed = 0;

  function paint(context: CanvasRenderingContext2D, size: number, { picture, costs }: Scene): void {
    const at = ([a, b]: ArrayLike<number> & Iterable<number>): number[] => [
      (size * a) / INPUT_RANGE,
      size * (1 - b / INPUT_RANGE),
    ];
    drawPicture(context, size, picture, (shade) => [...BLUE, (150 * Math.floor(LEVELS * shade)) / LEVELS]);
    const ink = inkOf(context);
    context.fillText("input a →", size - 62, size - 10);
    context.fillText("↑ input b", 6, 12);
    const limit = budget.valueAsNumber;
    drawLine(context, [at([0, limit]), at([limit, 0])], css(ORANGE), 3);
    if (costs === undefined) return;

    drawLine(context, [...costs.region, costs.region[0]].map(at), ink, 1.5, [5, 4]);
    for (const [i, row] of costs.X.entries()) drawDot(context, at(row), 3.6, css(BLUE, 0.25 + 0.75 * costs.shades[i]));
    if (fitted?.costs !== costs) fitted = { costs, model: loadModel(costs.file, IcnnRegressor) };
    const best = fitted.model.best({ domain: { lower: 0, A: [[1, 1]], rowUpper: [limit] } });
    panel.say(describe(best, limit.toFixed(1)));
    if (best.status !== "optimal") return;
    drawDot(context, at(best.y), 9, css(ORANGE));
    drawDot(context, at(best.y), 3.5, "white");
  }

  const panel = new Panel("decision", paint);
  const { canvas } = panel;
  const drag = ({ buttons, offsetX, offsetY, pointerId }: PointerEvent): void => {
    if (buttons !== 1) return;
    canvas.setPointerCapture(pointerId);
    budget.valueAsNumber = INPUT_RANGE * (offsetX / canvas.clientWidth + 1 - offsetY / canvas.clientHeight);
    panel.draw();
  };
  canvas.addEventListener("pointerdown", drag);
  canvas.addEventListener("pointermove", drag);
  budget.addEventListener("input", () => panel.draw());

  const start = (): void => {
    panel.clear();
    panel.start({ name: "decision", seed: seed++ });
  };
  startsAndStops(document.getElementById("measure") as HTMLElement, [panel], start);
  start();
}
