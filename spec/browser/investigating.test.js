// Filters, labels, time, and stepping through a search.

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const path = require("node:path");
const { back, click, framePoint, press, search, settled, suite, textsOf } = require("./driver");

const test = suite();
const STACKS = "main;parse;lex 40\nmain;parse;parse;lex 10\nmain;eval 25\nmain 5\nidle 20\n";
const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true };
const span = (name, tid, ts, dur) => ({ ph: "X", name, pid: 1, tid, ts, dur });
const named = (name, tid) => ({ ph: "M", name: "thread_name", pid: 1, tid, args: { name } });
const TRACE = JSON.stringify([
  ...[named("ui", 1), named("io", 2)],
  ...[span("load", 1, 0, 500000), span("draw", 1, 500000, 500000), span("read", 2, 0, 250000)],
]);

test("filters by mouse and keys, with chips and a command", async ({ open, file }) => {
  const page = await open([file("a.folded", STACKS), "--no-call-graph"]);
  await page.click(".body a >> text=parse", { button: "right" });
  await click(page, ".menu >> text=Start from");
  assert.equal(await page.innerText("#total"), "50, 50.0% of 100");
  await page.focus(".grid");
  await press(page, "f", "ArrowDown", "ArrowDown", "Enter");
  assert.match(page.url(), /#from=%3Dparse&hide=%3Dlex$/);
  assert.deepEqual(await textsOf(page, ".body > *"), ["parse 50 100.0% 50 100.0%"]);
  await click(page, ".copy");
  const build = path.resolve(process.env.PROFKIT_BUILD ?? "build");
  const { rows } = JSON.parse(execSync(`${build}/${await page.innerText("code")} --as json`));
  assert.deepEqual([rows.length, rows[0].name, rows[0].self], [1, "parse", 50]);
  await press(page, "Escape");
  await click(page, ".chip a");
  assert.equal(await page.innerText("#total"), "100");
});

test("a tap shows a frame's figures, and its filters", async ({ open, file }) => {
  const words = [file("a.folded", STACKS), "--no-call-graph"];
  const page = await open(words, { ...PHONE, fragment: "#view=flame" });
  await page.touchscreen.tap(...(await framePoint(page, 2, 0.1)));
  await settled(page);
  assert.match((await textsOf(page, ".readout"))[0], /parse Total 50 \(50\.0%\)/);
  await page.tap(".readout button");
  await page.tap(".menu >> text=Ignore");
  await settled(page);
  assert.equal(await page.innerText("#total"), "50, 50.0% of 100");
});

test("picks a thread and a range, and charts them", async ({ open, file }) => {
  const page = await open([file("a.json", TRACE), "--no-call-graph"]);
  await click(page, ".picker >> text=thread");
  assert.deepEqual(await textsOf(page, ".values label"), ["ui 1.00 s 80.0%", "io 250 ms 20.0%"]);
  await click(page, ".values >> text=ui");
  await press(page, "Escape");
  const { x, y, width } = await page.locator(".tracks").boundingBox();
  await page.mouse.move(x + width / 4, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width + 5, y + 5);
  await page.mouse.up();
  await settled(page);
  assert.match(await page.innerText("#total"), /^7(49|50|51)(\.\d)? ms/);
  await page.focus(".tracks");
  await press(page, "Escape");
  assert.match(await page.innerText("#total"), /^1\.00 s/);
  await click(page, "nav >> text=Flame chart");
  await page.mouse.click(...(await framePoint(page, 1, 0.75)));
  await settled(page);
  assert.match((await textsOf(page, ".readout"))[0], /draw From 500 ms For 500 ms/);
  await page.focus(".chart");
  await press(page, "+");
  await page.waitForURL(/window=250000000\.\.750000000/);
});

test("a filtered graph says that it is estimated", async ({ open }) => {
  const fragment = "#view=graph&focus=deepcopy";
  const page = await open(["examples/profiles/shop.pstats"], { fragment });
  assert.match(await page.innerText(".caveat"), /estimates/);
  assert.match(await page.innerText(".banner"), /does not follow/);
});

test("a search steps, reports a broken pattern, and is one step back", async ({ open, file }) => {
  const page = await open([file("a.folded", STACKS), "--no-call-graph"], {
    fragment: "#view=flame",
  });
  await search(page, "lex ");
  await press(page, "Enter", "Enter");
  assert.equal(await page.innerText("output"), "Matched: 50 (50.0%) · 2 of 2");
  assert.match((await textsOf(page, ".readout"))[0], /lex Total 10 /);
  await search(page, "/(/");
  assert.match(await page.innerText(".problem"), /Not a regular expression/);
  await back(page);
  assert.equal(await page.inputValue("input[type=search]"), "lex ");
});

test("the SVG of a comparison searches both sides, and zooms by keys", async ({ open, file }) => {
  const words = ["diff", file("a.folded", STACKS), file("b.folded", `${STACKS}main;eval 100\n`)];
  const page = await open(words, { ending: "svg" });
  await press(page, "ArrowUp", "Enter");
  assert.match(await page.textContent("#status"), /main$/);
  assert(await page.isEnabled("button"));
  await search(page, "eval");
  assert.equal(await page.textContent("output"), "Matched: 25.0% → 62.5%");
});
