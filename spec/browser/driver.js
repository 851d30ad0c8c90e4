// What the browser tests and the benchmark share: the command, scratch files, and Chromium.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const PROFKIT = path.join(process.env.PROFKIT_BUILD ?? "build", "profkit");

function profkit(...words) {
  return execFileSync(PROFKIT, words, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
}

function rowsOf(...words) {
  return JSON.parse(profkit(...words, "--as", "json", "--limit", "0")).rows;
}

function launch() {
  const places = process.env.PATH.split(path.delimiter).map((dir) => path.join(dir, "chromium"));
  const executablePath = places.find((place) => fs.existsSync(place));
  assert(executablePath, "chromium is not on the PATH");
  return chromium.launch({ executablePath });
}

/** Gives `test`, whose body gets tools. It fails on any console error and on any request. */
function suite() {
  const { after, before, test } = require("node:test");
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "profkit-"));
  let browser;
  let outputs = 0;
  before(async () => (browser = await launch()));
  after(async () => {
    await browser?.close();
    fs.rmSync(scratch, { recursive: true });
  });

  function file(name, content) {
    fs.mkdirSync(path.dirname(path.join(scratch, name)), { recursive: true });
    fs.writeFileSync(path.join(scratch, name), content);
    return path.join(scratch, name);
  }

  return (title, body) =>
    test(title, async () => {
      const faults = [];
      async function open(words, { ending = "html", fragment = "", ...options } = {}) {
        const output = path.join(scratch, `${outputs++}.${ending}`);
        profkit(...words, "-o", output);
        const url = pathToFileURL(output).href;
        const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, ...options });
        page.setDefaultTimeout(30000);
        page.on("console", (message) => faults.push(message.text()));
        page.on("pageerror", (error) => faults.push(error.stack));
        page.on("dialog", (dialog) => faults.push("a dialog") && dialog.dismiss());
        page.on(
          "request",
          (request) => request.url().startsWith(url) || faults.push(request.url()),
        );
        await page.goto(url + fragment);
        if (ending === "html" && options.javaScriptEnabled !== false) {
          await page.waitForSelector("main.live");
        }
        return page;
      }
      try {
        await body({ open, file });
      } finally {
        await Promise.all(browser.contexts().map((context) => context.close()));
        assert.deepEqual(faults, []);
      }
    });
}

/** Waits until the page has answered what was done to it. */
function settled(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}

async function click(page, selector) {
  await page.click(selector);
  await settled(page);
}

async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settled(page);
  }
}

async function search(page, query) {
  await page.fill("input[type=search]", query);
  await settled(page);
}

async function back(page) {
  await page.goBack();
  await settled(page);
}

/** The words in each element that a selector picks, with single spaces. */
async function textsOf(page, selector) {
  const texts = await page.locator(selector).allInnerTexts();
  return texts.map((text) => text.replace(/\s+/g, " ").trim());
}

/** The point of the flame graph at a depth, and a share of the way across. */
async function framePoint(page, depth, across) {
  const box = await page.locator(".flames canvas").boundingBox();
  return [box.x + across * box.width, box.y + depth * 20 + 10];
}

/** What the tooltip says there; nothing where there is no frame. */
async function tooltipAt(page, depth, across) {
  await page.mouse.move(...(await framePoint(page, depth, across)));
  await settled(page);
  return (await textsOf(page, ".tooltip:visible"))[0];
}

async function clickFrame(page, depth, across) {
  await page.mouse.click(...(await framePoint(page, depth, across)));
  await settled(page);
}

/** The red, green, blue and alpha that are painted there. */
function colourAt(page, depth, across) {
  return page.locator(".flames canvas").evaluate(
    (canvas, [row, share]) => {
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      return [...copy.getImageData(canvas.width * share, row * 20 + 3, 1, 1).data];
    },
    [depth, across],
  );
}

module.exports = {
  back,
  click,
  clickFrame,
  colourAt,
  framePoint,
  launch,
  press,
  profkit,
  rowsOf,
  search,
  settled,
  suite,
  textsOf,
  tooltipAt,
};
