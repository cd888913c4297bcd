import type { WindowName } from "../messages.js";
import { drawPicture, TEAL } from "./drawing.js";
import { chosen, Panel, startsAndStops } from "./panel.js";

export function setUpDigits(): void {
  const panel = new Panel("digits", (context, size, { picture }) => {
    context.imageSmoothingEnabled = false;
    drawPicture(context, size, picture, (value) => [...TEAL, 255 * value]);
  });
  let shown: WindowName | undefined;
  let seed = 0;
  const start = (): void => {
    const window = chosen("window") as WindowName;
    const isFitted = window === shown && panel.state === "done";
    if (window !== shown) panel.clear();
    shown = window;
    panel.start({ name: "digits", window, seed: seed++ }, isFitted);
  };
  startsAndStops(document.getElementById("sample") as HTMLElement, [panel], start);
  for (const input of document.querySelectorAll("[name=window]")) input.addEventListener("change", start);
  // After Back, a browser may restore the choice with no change event.
  addEventListener("pageshow", () => chosen("window") !== shown && start());
  start();
}
