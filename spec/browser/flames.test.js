// The flame graph in the page and as SVG, plain and differential.

const assert = require("node:assert/strict");
const {
  back,
  click,
  clickFrame,
  colourAt,
  press,
  search,
  suite,
  textsOf,
  tooltipAt,
} = require("./driver");
const { STACKS } = require("./profiles");

const test = suite();
const FLAME = { fragment: "#view=flame" };

test("zooms, resets and goes back", async ({ open, file }) => {
  const page = await open([file("a.folded", STACKS)], FLAME);
  assert.equal(await tooltipAt(page, 1, 0.9), "idle Total 20 (20.0%) Self 20 (20.0%)");
  assert.equal(await tooltipAt(page, 2, 0.1), "parse Total 50 (50.0%) Self 0 (0.0%)");
  assert.equal(await tooltipAt(page, 2, 0.9), undefined);
  assert.equal((await colourAt(page, 2, 0.9))[3], 0);

  await clickFrame(page, 2, 0.1);
  assert.match(await tooltipAt(page, 3, 0.9), /^parse Total 10 /);
  assert.equal((await colourAt(page, 3, 0.9))[3], 255);
  await click(page, "text=Reset zoom");
  assert.match(await tooltipAt(page, 2, 0.6), /^eval /);
  await back(page);
  assert.match(await tooltipAt(page, 2, 0.61), /^parse /);
  await click(page, ".selection");
  assert.equal(await page.innerText("aside h2"), "parse");
});

test("inverts, and counts a match inside a match once", async ({ open, file }) => {
  const page = await open([file("a.folded", STACKS)], FLAME);
  const plain = await colourAt(page, 2, 0.3);
  await search(page, "parse");
  assert.equal(await page.innerText("output"), "Matched: 50 (50.0%)");
  assert.notDeepEqual(await colourAt(page, 2, 0.3), plain);
  await click(page, "text=Inverted");
  assert.equal(await tooltipAt(page, 1, 0.1), "lex Total 50 (50.0%)");
  assert.equal(await tooltipAt(page, 3, 0.45), "parse Total 10 (10.0%)");
  assert.equal(await page.innerText("output"), "Matched: 50 (50.0%)");
});

test("fills in roots that are too thin to tell apart", async ({ open, file }) => {
  const thin = Array.from({ length: 10000 }, (_, i) => `f${i} 1\n`).join("");
  const page = await open([file("a.folded", `main 10000\n${thin}`), "--no-call-graph"], FLAME);
  assert((await colourAt(page, 1, 0.9))[3] > 0);
  assert.match(await tooltipAt(page, 1, 0.9), /^f\d+ Total 1 /);
});

test("moves and zooms by keyboard", async ({ open, file }) => {
  const page = await open([file("a.folded", STACKS)], FLAME);
  await page.focus(".flames");
  await press(page, "ArrowDown", "ArrowDown", "ArrowRight");
  assert.equal(await page.innerText(".tooltip strong"), "eval");
  await press(page, "Enter");
  assert.match(await tooltipAt(page, 2, 0.1), /^eval /);
  await press(page, "Escape");
  assert.match(await tooltipAt(page, 2, 0.2), /^parse /);
});

test("says that a graph's stacks are estimated", async ({ open }) => {
  const page = await open(["examples/profiles/shop.pstats", "--no-call-graph"], FLAME);
  assert.match(await page.innerText("footer"), /stacks are estimated/);
  assert.match(await tooltipAt(page, 0, 0.5), /^all Total ~.*\(100\.0%\)$/);
});

test("the SVG zooms, searches and resets", async ({ open, file }) => {
  const page = await open([file("a.folded", STACKS)], { ending: "svg" });
  const frame = (name) =>
    page.locator(`#frames g:has(title:text-matches("^${name}")) rect`).first();
  const share = async (name) =>
    Math.round((100 * (await frame(name).boundingBox()).width) / (1366 - 24));
  assert.equal(await share("lex"), 40);
  await frame("parse").click();
  assert.deepEqual([await share("main"), await share("lex")], [100, 80]);
  assert(!(await frame("eval").isVisible()));
  await search(page, "parse");
  assert.equal(await page.textContent("output"), "Matched: 50.0%");
  assert.equal(await page.locator(".match").count(), 2);
  await click(page, "button");
  assert.equal(await share("eval"), 25);
});

/** A comparison in which `hot` triples, `old` vanishes and `steady` stays. */
function comparison(file) {
  const base = file("base.folded", "main;hot 2000\nmain;steady 3000\nmain;old;deep 1000\n");
  return ["diff", base, file("new.folded", "main;hot 6000\nmain;steady 3000\n")];
}

test("a comparison lists its changes, and draws what vanished", async ({ open, file }) => {
  const page = await open(comparison(file));
  assert.equal(await page.innerText("#total"), "6,000 → 9,000, +3,000 (+50.0%)");
  const [first, second] = await textsOf(page, ".body > *");
  assert.match(first, /^hot slower \+4,000 ±\S+ \+66\.7% 2,000 6,000 \+4,000$/);
  assert.match(second, /^deep gone -1,000 ±\S+ -16\.7% 1,000 0 -1,000$/);
  await click(page, ".body a >> text=deep");
  assert.match(await page.innerText("aside"), /1,000 → 0, -1,000 \(-100\.0%\)/);

  await click(page, "nav >> text=Flame graph");
  assert.equal(await tooltipAt(page, 2, 0.3), "hot Base 2,000 New 6,000 Change +4,000 (+200.0%)");
  assert.equal(await tooltipAt(page, 3, 0.95), "deep Base 1,000 New 0 Change -1,000 (-100.0%)");
  const [red, , blue] = await colourAt(page, 2, 0.3);
  assert(red > blue + 64);
  assert.notDeepEqual(await colourAt(page, 2, 0.97), await colourAt(page, 2, 0.8));
  await click(page, "text=Inverted");
  assert.match(await tooltipAt(page, 2, 0.95), /^old Base 1,000 New 0 /);
});

test("so does its SVG", async ({ open, file }) => {
  const page = await open(comparison(file), { ending: "svg" });
  assert.deepEqual(await page.locator("#frames .gone + text").allTextContents(), ["old", "deep"]);
});
