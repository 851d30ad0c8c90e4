// What the browser tests and the benchmark share: the command, scratch files, and Chromium.

const assert = require("node:assert/strict");
const { execFileSync, execSync } = require("node:child_process");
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

/** The directory of the suite's files. A page has only their names, so its commands run there. */
let scratch;

/** What a line of the shell prints. */
function shell(command, cwd = scratch) {
  const PATH = path.resolve(path.dirname(PROFKIT)) + path.delimiter + process.env.PATH;
  const options = { env: { ...process.env, PATH }, cwd, stdio: "pipe", encoding: "utf8" };
  return execSync(command, { ...options, shell: "bash", maxBuffer: 1 << 28 });
}

/** The rows of a command line that the page gave. */
function rowsOfCommand(command, cwd) {
  return JSON.parse(shell(`${command} --as json`, cwd)).rows;
}

function pathOf(program) {
  const places = process.env.PATH.split(path.delimiter).map((dir) => path.join(dir, program));
  const found = places.find((place) => fs.existsSync(place));
  assert(found, `${program} is not on the PATH`);
  return found;
}

function launch() {
  return chromium.launch({ executablePath: pathOf("chromium"), args: ["--disable-gpu"] });
}

const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true };

/** The three ways to press a control. A table's rows are reached with the arrows, not with Tab. */
const INPUTS = {
  mouse: { press: (control) => control.click() },
  touch: { options: PHONE, press: (control) => control.tap() },
  keyboard: {
    async press(control) {
      const { tabIndex, type, place } = await control.evaluate((it) => ({
        tabIndex: it.tabIndex,
        type: it.type,
        place: Number(it.closest(".body > *")?.ariaRowIndex) - 2,
      }));
      if (place >= 0) {
        await control.page().focus(".grid");
        await press(control.page(), "Home", ...Array(place).fill("ArrowDown"), "Enter");
      } else {
        assert(tabIndex >= 0, "Tab does not reach it");
        await control.press(type === "checkbox" ? "Space" : "Enter");
      }
    },
  },
};

/**
 * Gives `test`, whose body gets tools. It fails on any console error and on any request.
 * `test.eachInput` runs a body by mouse, by touch on a phone, and by keyboard.
 */
function suite() {
  const { after, before, test } = require("node:test");
  scratch = fs.mkdtempSync(path.join(os.tmpdir(), "profkit-"));
  fs.symlinkSync(path.resolve("examples"), path.join(scratch, "examples"));
  const [tabs, faults] = [[], []];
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

  /** A tab is slow to open, so the next test with the same options gets it. */
  async function takeTab(options) {
    const key = JSON.stringify(options);
    const free = tabs.find((tab) => tab.key === key && !tab.url);
    if (free) {
      return free;
    }
    const page = await browser.newPage(options);
    const tab = { key, page };
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push("a dialog") && dialog.dismiss());
    page.on(
      "request",
      (request) => request.url().startsWith(tab.url) || faults.push(request.url()),
    );
    tabs.push(tab);
    return tab;
  }

  const run = (title, body, input = "mouse") =>
    test(title, async () => {
      async function use(page, selector) {
        await INPUTS[input].press(page.locator(selector).first());
        await settled(page);
      }
      /** The words are profkit's, or a whole line of the shell. */
      async function open(words, { ending = "html", fragment = "", ...options } = {}) {
        const output = path.join(scratch, `${outputs++}.${ending}`);
        if (typeof words === "string") {
          shell(`${words} -o '${output}'`);
        } else {
          profkit(...words, "-o", output);
        }
        const url = pathToFileURL(output).href;
        const viewport = { width: 1366, height: 768 };
        const tab = await takeTab({ viewport, ...INPUTS[input].options, ...options });
        const { page } = Object.assign(tab, { url });
        await page.goto(url + fragment);
        if (ending === "html" && options.javaScriptEnabled !== false) {
          await page.waitForSelector("main.live");
        }
        return page;
      }
      try {
        await body({ open, file, use, input });
      } finally {
        for (const tab of tabs.filter(({ url }) => url)) {
          await tab.page.mouse.move(0, 0);
          tab.url = undefined;
        }
        assert.deepEqual(faults.splice(0), []);
      }
    });
  run.eachInput = (title, body) =>
    Object.keys(INPUTS).forEach((input) => run(`${title}, by ${input}`, body, input));
  return run;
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

/** Moves the mouse, or one or two fingers, each from a point to another: [[x, y], [x, y]]. */
async function drag(page, input, ...strokes) {
  if (input === "mouse") {
    await page.mouse.move(...strokes[0][0]);
    await page.mouse.down();
    await page.mouse.move(...strokes[0][1], { steps: 2 });
    await page.mouse.up();
  } else {
    const session = await page.context().newCDPSession(page);
    const touch = (type, touchPoints) =>
      session.send("Input.dispatchTouchEvent", { type, touchPoints });
    for (const share of [0, 0.5, 1]) {
      const points = strokes.map(([from, to], id) => {
        const [x, y] = from.map((start, axis) => start + share * (to[axis] - start));
        return { x, y, id };
      });
      await touch(share === 0 ? "touchStart" : "touchMove", points);
      await settled(page);
    }
    await touch("touchEnd", []);
  }
  await settled(page);
}

/** Whether the middle of an element can be seen: it is in the window, and nothing covers it. */
async function isInSight(page, selector) {
  const answer = await page.locator(selector).evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const there = document.elementFromPoint(x + Math.min(width / 2, 50), y + height / 2);
    return element.isConnected ? element.contains(there) : null;
  });
  // A table may draw its rows anew between finding one and asking about it.
  return answer ?? isInSight(page, selector);
}

/** The words in each element that a selector picks, with single spaces. */
async function textsOf(page, selector) {
  const texts = await page.locator(selector).allInnerTexts();
  return texts.map((text) => text.replace(/\s+/g, " ").trim());
}

async function textOf(page, selector) {
  return (await textsOf(page, selector))[0];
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
  PHONE,
  back,
  click,
  clickFrame,
  colourAt,
  drag,
  framePoint,
  isInSight,
  launch,
  pathOf,
  press,
  profkit,
  rowsOf,
  rowsOfCommand,
  search,
  settled,
  shell,
  suite,
  textOf,
  textsOf,
  tooltipAt,
};
