import { drawCurve, drawPicture, type Paint } from "./drawing.js";
import type { Job, Order, Picture, Report } from "./messages.js";

/** One card of the page, with the worker that feeds it. Its element's `data-state` says what it is doing. */
export class Panel {
  readonly canvas: HTMLCanvasElement;
  private readonly element: HTMLElement;
  private readonly worker = new Worker("worker.js");
  /** Reports on any earlier order are ignored. */
  private order = 0;
  private picture: Picture | undefined;
  private measures: number[] = [];
  /** The last job's curve stays until the next job has a value of its own. */
  private isCurveStale = false;
  private frame = 0;

  constructor(
    id: string,
    private readonly measureName: string,
    private readonly paint: Paint,
    private readonly onChange: () => void,
  ) {
    this.element = document.getElementById(id) as HTMLElement;
    this.canvas = this.element.querySelector("canvas") as HTMLCanvasElement;
    this.worker.onmessage = ({ data }: MessageEvent<Report>) => data.id === this.order && this.receive(data);
    this.worker.onerror = () => this.show("failed", "The worker could not start. Serve this page over HTTP.");
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  get isRunning(): boolean {
    return this.element.dataset.state === "running";
  }

  start(job: Job): void {
    this.send(job);
    this.show("running", "Training…");
  }

  stop(): void {
    this.send();
    if (this.isRunning) this.show("stopped", "Stopped.");
  }

  clear(text: string): void {
    this.send();
    this.picture = undefined;
    this.measures = [];
    this.show("idle", text);
  }

  private send(job?: Job): void {
    this.worker.postMessage({ id: ++this.order, job } satisfies Order);
    this.isCurveStale = true;
  }

  private receive({ state, text, picture, measure }: Report): void {
    this.picture = picture ?? this.picture;
    if (measure !== undefined) {
      if (this.isCurveStale) this.measures = [];
      this.isCurveStale = false;
      this.measures.push(measure);
    }
    this.show(state ?? "running", text);
  }

  private show(state: string, text?: string): void {
    this.element.dataset.state = state;
    if (text !== undefined) (this.element.querySelector("output") as HTMLElement).textContent = text;
    this.draw();
    this.onChange();
  }

  private draw(): void {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      drawPicture(this.canvas, this.picture, this.paint);
      drawCurve(this.element.querySelector(".curve") as HTMLCanvasElement, this.measureName, this.measures);
    });
  }
}
