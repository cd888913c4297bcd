import type { Job, Order, Report, Scene } from "../messages.js";
import { drawCurve } from "./curve.js";
import { cleared } from "./drawing.js";

/** Draws a scene on a square of `size` CSS pixels. */
export type Painter = (context: CanvasRenderingContext2D, size: number, scene: Scene) => void;

const NO_WORKER = "The worker could not be loaded. Serve this page over HTTP, with npm run playground, and try again.";

/** One card of the page, with the worker that feeds it. Its element's `data-state` says what it is doing. */
export class Panel {
  readonly canvas: HTMLCanvasElement;
  scene: Scene = {};
  /** Called after each change of the state or the scene. */
  onChange = (): void => {};
  private readonly element: HTMLElement;
  /** None before the first job, and after a failure to load. */
  private worker: Worker | undefined;
  /** Reports on any earlier order are ignored. */
  private order = 0;
  private measures: number[] = [];
  private frame = 0;

  constructor(
    id: string,
    private readonly paint: Painter,
  ) {
    this.element = document.getElementById(id) as HTMLElement;
    this.canvas = this.element.querySelector("canvas") as HTMLCanvasElement;
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  get state(): string | undefined {
    return this.element.dataset.state;
  }

  get isRunning(): boolean {
    return this.state === "running";
  }

  /** Unless it `keepsCurve`, as a job does that goes on with the same model, the curve begins anew. */
  start(job: Job, keepsCurve = false): void {
    if (!keepsCurve) this.measures = [];
    this.show("running", "Training…");
    try {
      this.worker ??= this.hire();
      this.send(job);
    } catch {
      // A page that is opened as a file may start no worker.
      this.show("failed", NO_WORKER);
    }
  }

  stop(): void {
    this.send();
    if (this.isRunning) this.show("stopped", "Stopped.");
  }

  clear(text = ""): void {
    this.send();
    this.scene = {};
    this.measures = [];
    this.show("idle", text);
  }

  say(text: string): void {
    (this.element.querySelector("output") as HTMLElement).textContent = text;
  }

  draw(): void {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      this.paint(cleared(this.canvas), this.canvas.clientWidth, this.scene);
      const curve = this.element.querySelector<HTMLCanvasElement>(".curve");
      if (curve) drawCurve(curve, this.measures);
    });
  }

  private hire(): Worker {
    const worker = new Worker("worker.js");
    worker.onmessage = ({ data }: MessageEvent<Report>) => data.id === this.order && this.receive(data);
    worker.onerror = () => {
      worker.terminate();
      this.worker = undefined;
      this.show("failed", NO_WORKER);
    };
    return worker;
  }

  private send(job?: Job): void {
    const order: Order = { id: ++this.order, job };
    this.worker?.postMessage(order);
  }

  private receive({ state, text, scene, measure }: Report): void {
    this.scene = scene ?? this.scene;
    if (measure !== undefined) this.measures.push(measure);
    this.show(state ?? "running", text);
  }

  private show(state: string, text?: string): void {
    this.element.dataset.state = state;
    if (text !== undefined) this.say(text);
    this.draw();
    this.onChange();
  }
}

/** Makes `button` start some panels, and stop them while they run. */
export function startsAndStops(button: HTMLElement, panels: Panel[], start: () => void): void {
  const name = button.textContent;
  const isRunning = (): boolean => panels.some((panel) => panel.isRunning);
  for (const panel of panels) {
    panel.onChange = () => {
      button.textContent = isRunning() ? "Stop" : name;
    };
  }
  button.addEventListener("click", ({ detail: clicks }) => {
    // The second click of a double click would undo the first.
    if (clicks > 1) return;
    if (isRunning()) for (const panel of panels) panel.stop();
    else start();
  });
}

export function chosen(name: string): string {
  return (document.querySelector(`[name=${name}]:checked`) as HTMLInputElement).value;
}
