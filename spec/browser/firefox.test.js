// The main path in Firefox. Playwright needs a build of its own, so Puppeteer drives this one.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, afterEach, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");
const { click, drag, pathOf, press, profkit, rowsOfCommand, settled } = require("./driver");
const { STACKS, TRACE } = require("./profiles");

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "profkit-"));
const faults = [];
let browser;
let page;

before(async () => {
  browser = await puppeteer.launch({ browser: "firefox", executablePath: pathOf("firefox-esr") });
  page = await browser.newPage();
  await page.setViewport({ width: 1366, height: 768 });
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
});
afterEach(() => assert.deepEqual(faults.splice(0), []));
after(async () => {
  await browser?.close();
  fs.rmSync(scratch, { recursive: true });
});

async function open(name, content, ending) {
  const input = path.join(scratch, name);
  fs.writeFileSync(input, content);
  profkit(input, "-o", `${input}.${ending}`);
  await page.goto(pathToFileURL(`${input}.${ending}`).href);
  await page.waitForSelector(ending === "html" ? "main.live" : "#controls");
}

const named = (parent, text) => `${parent} ::-p-text(${text})`;
const boxOf = async (selector) => (await page.$(selector)).boundingBox();
const textOf = (selector) =>
  page.$eval(selector, (it) => (it.innerText ?? it.textContent).replace(/\s+/g, " ").trim());

async function pointAt(depth, across) {
  const { x, y, width } = await boxOf(".flames canvas");
  const point = [x + across * width, y + depth * 20 + 10];
  await page.mouse.move(...point);
  await settled(page);
  return point;
}

test("filters, searches and visits the views", async () => {
  await open("a.folded", STACKS, "html");
  await page.click(named(".body", "parse"), { button: "right" });
  await click(page, named(".menu", "Focus"));
  assert.equal(await textOf("#total"), "50, 50.0% of 100");
  assert.equal(await textOf(".body > *"), "lex 50 100.0% 50 100.0%");
  await click(page, ".copy");
  assert.equal(rowsOfCommand(await textOf("code"), scratch)[0].self, 50);
  await press(page, "Escape");
  await click(page, ".chip a");
  await click(page, named("nav", "Flame graph"));
  await page.mouse.click(...(await pointAt(2, 0.1)));
  await settled(page);
  await pointAt(3, 0.9);
  assert.match(await textOf(".tooltip"), /^parse Total 10 /);
  await page.keyboard.type("/lex");
  await press(page, "Enter", "Enter");
  assert.equal(await textOf("output"), "Matched: 50 (50.0%) · 2 of 2");
  await click(page, named("nav", "Call graph"));
  await click(page, ".picture [data-fn='1']");
  assert.equal(await textOf("aside h2"), "eval");
  assert.equal(await textOf(".callers tbody tr"), "main 25 25");
});

test("picks a thread and a range, and charts them", async () => {
  await open("a.json", TRACE, "html");
  await click(page, named(".filters", "thread"));
  await click(page, ".values input");
  await click(page, named(".menu", "Done"));
  assert.equal(await textOf("#total"), "1.00 s, 80.0% of 1.25 s");
  const { x, y, width } = await boxOf(".tracks");
  await drag(page, "mouse", [
    [x + 0.75 * width, y + 5],
    [x + width + 5, y + 5],
  ]);
  assert.match(await textOf("#total"), /^2(49|50|51)\S* ms/);
  await click(page, named("nav", "Flame chart"));
  await pointAt(1, 0.5);
  assert.match(await textOf(".tooltip"), /^draw /);
});

test("the SVG zooms and searches", async () => {
  await open("a.folded", STACKS, "svg");
  await press(page, "ArrowUp", "Enter");
  assert.equal(await textOf("#status"), "80 (80.0%) main");
  await page.keyboard.type("/parse");
  assert.equal(await textOf("output"), "Matched: 50.0%");
});
