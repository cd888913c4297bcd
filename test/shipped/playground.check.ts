/** Uses the playground as a visitor would. The screenshots go to out/screenshots. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launchChromium } from "./chromium.js";

const LAPTOP = { viewport: { width: 1366, height: 1500 } };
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

async function open(device, prepare = () => {}, at = address) {
  const page = await browser.newPage(device);
  page.setDefaultTimeout(100_000);
  faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  await prepare(page);
  await page.goto(at);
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

/** The digits take longest, so a check that is not about them gets a few. */
const withFewDigits = (page) =>
  page.route("**/digits.bin", async (route) =>
    route.fulfill({ body: (await (await route.fetch()).body()).subarray(0, 98 * 20) }),
  );

async function addPoints(page, colour, places) {
  await page.click(`label.${colour}`);
  for (const [x, y] of places) await page.click("#icnn canvas", { position: { x, y } });
}

const stateOf = (page, id) => page.getAttribute(`#${id}`, "data-state");

test("on a laptop, all the models finish, the best input follows the budget, and new digits can be sampled", async () => {
  const page = await open(LAPTOP);
  expect(Number((await outcome(page, "icnn")).match(/(\d+) of 120/)[1])).toBeGreaterThanOrEqual(117);
  expect(Number((await outcome(page, "relu")).match(/Gap (\S+):/)[1])).toBeLessThanOrEqual(1e-6);
  for (const id of ["decision", "forecast", "digits"]) await outcome(page, id);
  await page.screenshot({ path: "out/screenshots/laptop.png", fullPage: true });
  expect(Number((await outcome(page, "forecast")).match(/holds (\d+) of the 24/)[1])).toBeGreaterThanOrEqual(12);

  const box = await page.locator("#decision canvas").boundingBox();
  await page.mouse.move(box.x + 0.45 * box.width, box.y + 0.55 * box.height);
  await page.mouse.down();
  await page.mouse.move(box.x + 0.3 * box.width, box.y + 0.7 * box.height, { steps: 5 });
  await page.mouse.up();
  await page.waitForSelector("#decision output:has-text('≤ 6.0')");
  const [budget, a, b, value, bound] = (await outcome(page, "decision")).match(/\d+\.\d+/g).map(Number);
  expect([a + b, value]).toEqual([expect.closeTo(budget, 1), expect.closeTo(bound, 2)]);
  await page.fill("#budget", "2");
  await page.waitForSelector("#decision output:has-text('No input near the data')");

  const before = await pictureOf(page, "digits");
  await page.click("#sample");
  await outcome(page, "digits");
  expect(await pictureOf(page, "digits")).not.toBe(before);
});

test("training runs in workers, stops, and starts again", async () => {
  const page = await open(LAPTOP, withFewDigits);
  for (const id of ["decision", "forecast", "icnn", "relu", "digits"]) await outcome(page, id);
  const endings = page.workers().map((worker) => worker.evaluate(nextAbort));
  await Promise.all(page.workers().map((worker) => worker.evaluate("0")));
  // In one go, so that no fit can end by itself first.
  await page.evaluate(() => {
    for (const control of [
      "[data-preset=circles]",
      "[value=previous]",
      "#train",
      "#sample",
      "#measure",
      "#measure",
      "#predict",
      "#predict",
    ]) {
      document.querySelector(control).click();
    }
  });
  expect(page.workers()).toHaveLength(5);
  await Promise.all(endings);
  expect(await page.locator("output").allTextContents()).toEqual(Array(5).fill("Stopped."));

  await page.click("#train");
  for (const id of ["icnn", "relu"]) {
    await outcome(page, id);
    expect([await colourAt(page, id, [0.5, 0.5]), await colourAt(page, id, [0.03, 0.03])]).toEqual(["orange", "blue"]);
  }
});

test("on a phone, the page fits, and tapped points get their regions", async () => {
  const page = await open({ ...PHONE, colorScheme: "dark" }, withFewDigits);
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

test("two points, nearly level, split the plane into left and right, by mouse and by keyboard", async () => {
  const page = await open(LAPTOP, withFewDigits);
  const expectSplit = async () => {
    for (const id of ["icnn", "relu"]) {
      expect(await outcome(page, id)).toMatch("2 of 2");
      const corners = [
        [0.1, 0.1],
        [0.1, 0.9],
        [0.9, 0.1],
        [0.9, 0.9],
      ];
      expect(await Promise.all(corners.map((place) => colourAt(page, id, place)))).toEqual([
        "blue",
        "blue",
        "orange",
        "orange",
      ]);
    }
  };
  await page.click("text=Clear");
  await addPoints(page, "blue", [[100, 190]]);
  await addPoints(page, "orange", [[280, 186]]);
  await expectSplit();

  const press = async (keys) => {
    for (const key of keys.split(" ")) await page.keyboard.press(key);
  };
  await page.click("label.blue");
  await page.click("text=Clear");
  await press(`Tab Tab ${"ArrowLeft ".repeat(4)}Enter`);
  await page.click("label.orange");
  await page.focus("#relu canvas");
  await press(`${"ArrowRight ".repeat(8)}Enter`);
  await expectSplit();
});

test("the ReLU plane gets scattered points right, and counts them", async () => {
  const page = await open(LAPTOP, withFewDigits);
  await page.click("text=Clear");
  const scattered = (first) =>
    Array.from({ length: 12 }, (_, i) => [0.754877, 0.56984].map((step) => 20 + 340 * (((first + i) * step) % 1)));
  await addPoints(page, "blue", scattered(1));
  await addPoints(page, "orange", scattered(13));
  expect(await outcome(page, "relu")).toMatch("24 of 24");
});

test("the digits' window, curve and samples belong together, after a switch and after Back", async () => {
  const page = await open(LAPTOP, withFewDigits);
  await outcome(page, "digits");
  const curveAfter = (control) =>
    page.evaluate(async (selector) => {
      for (const each of [selector, "#sample"]) document.querySelector(each).click();
      await new Promise(requestAnimationFrame);
      return document.querySelector("#digits .curve").toDataURL();
    }, control);
  const fitted = await page.$eval("#digits .curve", (canvas) => canvas.toDataURL());
  expect(await curveAfter("[value=previous]")).not.toBe(fitted);

  await page.goto(`${address}style.css`);
  await page.goBack();
  const isPrevious = await page.isChecked("[value=previous]");
  if ((await stateOf(page, "digits")) === "stopped") await page.click("#sample");
  expect(await outcome(page, "digits")).toMatch(isPrevious ? "10 pixels" : "every earlier pixel");
});

test("a double click starts a job once, and forced colours show the chosen colour", async () => {
  const page = await open({ ...LAPTOP, forcedColors: "active" }, withFewDigits);
  for (const [button, id] of [
    ["#sample", "digits"],
    ["#train", "relu"],
  ]) {
    for (const each of ["icnn", id]) await outcome(page, each);
    await page.dblclick(button);
    await outcome(page, id);
  }
  const outlines = await page.$$eval(".blue, .orange", (labels) =>
    labels.map((label) => getComputedStyle(label).outlineStyle),
  );
  expect(outlines).toEqual(["solid", "none"]);
});

test.each([
  ["the worker is missing", (page) => page.route("**/worker.js", (route) => route.abort()), "worker could not"],
  ["the digits are missing", (page) => page.route("**/digits.bin", (route) => route.abort()), "digits could not"],
  ["the page is opened as a file", undefined, "over HTTP"],
])("when %s, the panel says so, each time that it is tried", async (_, prepare, message) => {
  const page = await open(
    LAPTOP,
    prepare,
    prepare ? address : pathToFileURL(resolve("out/playground/index.html")).href,
  );
  for (let tries = 0; tries < 2; tries++) {
    await page.waitForSelector("#digits[data-state=failed]");
    expect(await page.textContent("#digits output")).toMatch(message);
    await page.click("#sample");
  }
  faults = faults.filter((fault) => !fault.startsWith("Failed to load resource"));
});
