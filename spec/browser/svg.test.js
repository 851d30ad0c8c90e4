// The flame graph as SVG: its search, its controls and its keys.

const assert = require("node:assert/strict");
const { isInSight, press, search, settled, suite } = require("./driver");
const { PERF, STACKS, withFiles } = require("./profiles");

const test = suite();
const SVG = { ending: "svg" };
const frame = (name) => `#frames g:has(title:text-matches("^${name}\\\\s")) rect`;

test("searches modules and files", async ({ open, file }) => {
  const native = await open([file("a.perf", PERF)], SVG);
  await search(native, "libc.so.6");
  assert.equal(await native.textContent("output"), "Matched: 75.0%");
  const script = await open([file("a.cpuprofile", withFiles({ "f@/a.js": 1, "g@/b.js": 4 }))], SVG);
  await search(script, "a.js");
  assert.equal(await script.textContent("output"), "Matched: 20.0%");
  await search(script, "/(/");
  assert.match(await script.textContent("output"), /^Not a regular expression/);
});

test("gives the share of each side of a comparison", async ({ open, file }) => {
  const words = ["diff", file("a.folded", STACKS), file("b.folded", `${STACKS}main;eval 100\n`)];
  const page = await open(words, SVG);
  await search(page, "eval");
  assert.equal(await page.textContent("output"), "Matched: 25.0% → 62.5%");
});

test.eachInput(
  "a tall one shows its root, controls and title, and zooms",
  async ({ open, file, use, input }) => {
    const chain = Array.from({ length: 100 }, (_, i) => `f${i}`).join(";");
    const words = [file("a.folded", `${chain} 1\nother 3\n`), "--title", "Wide ".repeat(40)];
    const page = await open(words, SVG);
    await settled(page);
    for (const selector of [frame("all"), "input", "button", "#heading"]) {
      assert(await isInSight(page, selector), selector);
    }
    const boxOf = (selector) => page.locator(selector).boundingBox();
    const [title, controls] = [await boxOf("#heading"), await boxOf("#controls")];
    assert(title.width > 200 && title.x + title.width <= page.viewportSize().width);
    assert(title.x + title.width <= controls.x || title.y + title.height <= controls.y);
    const share = async () => (await boxOf(frame("f0"))).width / (await boxOf(frame("all"))).width;
    if (input === "keyboard") {
      await press(page, "ArrowUp", "ArrowRight", "Enter");
    } else {
      await use(page, frame("f0"));
    }
    assert.equal(await share(), 1);
    assert.match(await page.textContent("#status"), /^1 \(25\.0%\) +f0$/);
    await use(page, "button");
    assert(Math.abs((await share()) - 0.25) < 0.01);
  },
);
