/** Uses the playground as a visitor would. The screenshots go to out/screenshots. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { launchChromium } from "./chromium.js";

const LAPTOP = { viewport: { width: 1366, height: 820 } };
const PHONE = { viewport: { width: 375, height: 740 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };

let server;
let address;
let browser;
let faults;

beforeAll(async () => {
  const args = ["-r", "ts-node/register", "examples/playground/serve.ts"];
  server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  [address] = String(await once(server.stdout, "data")).match(/http:\S+/);
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  server.kill();
});

afterEach(async () => {
  for (const context of browser.contexts()) await context.close();
  expect(faults).toEqual([]);
});

async function open(device) {
  const page = await browser.newPage(device);
  page.setDefaultTimeout(100_000);
  faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  await page.goto(address);
  return page;
}

/** The text of a panel whose job has ended well. */
async function outcome(page, id) {
  const panel = await page.waitForSelector(`#${id}:not([data-state=running])`);
  const text = await page.textContent(`#${id} output`);
  expect([await panel.getAttribute("data-state"), text]).toEqual(["done", text]);
  return text;
}

const pictureOf = (page, id) => page.$eval(`#${id} canvas`, (canvas) => canvas.toDataURL());

/** The colour of a panel's picture, at shares of its width and height. */
function colourAt(page, id, place) {
  const read = (canvas, [x, y]) => {
    const [red, , blue] = canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data;
    return red === blue ? "none" : red > blue ? "orange" : "blue";
  };
  return page.$eval(`#${id} canvas`, read, place);
}

/** In a worker: resolves when a job has ended because it was aborted. */
function nextAbort() {
  const post = postMessage;
  return new Promise((resolve) => {
    globalThis.postMessage = (report) => {
      post(report);
      if (report.state === "failed" && /abort/i.test(report.text)) resolve();
    };
  });
}

test("on a laptop, all three models finish, and new digits can be sampled", async () => {
  const page = await open(LAPTOP);
  expect(Number((await outcome(page, "icnn")).match(/(\d+) of 120/)[1])).toBeGreaterThanOrEqual(117);
  expect(Number((await outcome(page, "relu")).match(/Gap (\S+):/)[1])).toBeLessThanOrEqual(1e-6);
  await outcome(page, "digits");
  await page.screenshot({ path: "out/screenshots/laptop.png" });

  const before = await pictureOf(page, "digits");
  await page.click("#sample");
  await outcome(page, "digits");
  expect(await pictureOf(page, "digits")).not.toBe(before);
});

test("training runs in workers, stops, and starts again", async () => {
  const page = await open(LAPTOP);
  for (const id of ["icnn", "relu", "digits"]) await outcome(page, id);
  const endings = page.workers().map((worker) => worker.evaluate(nextAbort));
  await Promise.all(page.workers().map((worker) => worker.evaluate("0")));
  // In one go, so that no fit can end by itself first.
  await page.evaluate(() => {
    for (const control of ["[data-preset=circles]", "[value=previous]", "#train", "#sample"]) {
      document.querySelector(control).click();
    }
  });
  expect(page.workers()).toHaveLength(3);
  await Promise.all(endings);
  expect(await page.locator("output").allTextContents()).toEqual(["Stopped.", "Stopped.", "Stopped."]);

  await page.click("#train");
  for (const id of ["icnn", "relu"]) {
    await outcome(page, id);
    expect([await colourAt(page, id, [0.5, 0.5]), await colourAt(page, id, [0.03, 0.03])]).toEqual(["orange", "blue"]);
  }
});

test("on a phone, the page fits, and tapped points get their regions", async () => {
  const page = await open({ ...PHONE, colorScheme: "dark" });
  await page.tap("text=Clear");
  for (const [colour, x] of [
    ["blue", 70],
    ["orange", 250],
  ]) {
    expect(await page.textContent("#icnn output")).toMatch(/both colours/);
    await page.tap(`label.${colour}`);
    for (const y of [90, 160, 230]) await page.tap("#icnn canvas", { position: { x: x + (y % 40), y } });
  }
  for (const id of ["icnn", "relu"]) {
    await outcome(page, id);
    expect([await colourAt(page, id, [0.15, 0.4]), await colourAt(page, id, [0.9, 0.4])]).toEqual(["blue", "orange"]);
  }
  expect(await outcome(page, "icnn")).toMatch("6 of 6");
  await outcome(page, "digits");
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.viewport.width);
  await page.screenshot({ path: "out/screenshots/phone.png", fullPage: true });
});
