// Filters: choosing them, their chips, the URL and the command.

const assert = require("node:assert/strict");
const {
  back,
  click,
  framePoint,
  press,
  rowsOf,
  rowsOfCommand,
  settled,
  suite,
  textOf,
  textsOf,
  tooltipAt,
} = require("./driver");
const { PERF, STACKS, TRACE, span, thread, withFiles } = require("./profiles");

const test = suite();
const QUICK = "--no-call-graph";

/** Each row's name and self cost. */
async function selves(page) {
  const [names, costs] = await Promise.all(
    [".body .name a", ".body .self data"].map((cells) => textsOf(page, cells)),
  );
  return names.map((name, row) => `${name} ${costs[row]}`).join(", ");
}

test.eachInput("applies each filter to a function, and removes it", async ({ open, file, use }) => {
  const page = await open([file("a.folded", STACKS), QUICK]);
  for (const [action, total, rows] of [
    ["Focus", "50, 50.0% of 100", "lex 50, main 0, parse 0"],
    ["Start from", "50, 50.0% of 100", "lex 50, parse 0"],
    ["Hide", "100", "lex 50, eval 25, idle 20, main 5"],
    ["Ignore", "50, 50.0% of 100", "eval 25, idle 20, main 5"],
    ["Prune", "100", "parse 50, eval 25, idle 20, main 5"],
  ]) {
    await use(page, ".body a >> text=parse");
    await use(page, `.actions >> text=${action}`);
    assert.deepEqual([await textOf(page, "#total"), await selves(page)], [total, rows]);
    assert.equal(await textOf(page, ".chip"), `${action.toLowerCase()} parse ×`);
    await use(page, ".chip a");
    assert.equal(await page.locator(".chip").count(), 0);
  }
  await use(page, "[aria-label='More filters']");
  await use(page, ".menu >> text=Fold recursion");
  assert.deepEqual(await textsOf(page, ".callers tbody a"), ["main"]);
});

test.eachInput(
  "filters by a frame, which shows its figures",
  async ({ open, file, use, input }) => {
    const page = await open([file("a.folded", STACKS), QUICK], { fragment: "#view=flame" });
    if (input === "keyboard") {
      await page.focus(".flames");
      await press(page, "ArrowDown", "ArrowDown", "Enter");
    } else {
      const point = await framePoint(page, 2, 0.1);
      await (input === "touch" ? page.touchscreen.tap(...point) : page.mouse.click(...point));
      await settled(page);
    }
    assert.match(await textOf(page, ".readout"), /parse Total 50 \(50\.0%\) Self 0/);
    await use(page, ".readout button");
    await use(page, ".menu >> text=Ignore");
    assert.equal(await textOf(page, "#total"), "50, 50.0% of 100");
    assert.match(await tooltipAt(page, 2, 0.1), /^eval Total 25 \(50\.0%\)/);
  },
);

test.eachInput("filters by a directory of the tree", async ({ open, file, use, input }) => {
  const profile = withFiles({
    "main@/app/main.js;get@/app/lib/get.js": 30,
    "main@/app/main.js;put@/app/lib/put.js": 20,
    "main@/app/main.js": 10,
  });
  const page = await open([file("a.cpuprofile", profile), QUICK], { fragment: "#view=tree" });
  if (input === "keyboard") {
    await page.focus(".grid");
    await press(page, "Home", "ArrowDown", "f");
  } else {
    await use(page, "[aria-label='Filter by lib']");
  }
  await use(page, ".menu >> text=Hide");
  assert.equal(await textOf(page, ".chip"), "hide /app/lib/ 2 functions ×");
  assert.deepEqual(await textsOf(page, ".body > *"), [
    "/app/main.js 60.0 ms 100.0%",
    "main line 1 60.0 ms 100.0%",
  ]);
});

test.eachInput("filters by a module, and gives the command", async ({ open, file, use }) => {
  const page = await open([file("it's.perf", PERF), QUICK]);
  await use(page, ".body a >> text=memcpy");
  await use(page, "[aria-label='More filters']");
  await use(page, ".menu >> text=Module");
  await use(page, ".menu >> text=Hide");
  assert.equal(await selves(page), "main 4.00 ms");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await use(page, ".copy");
  await page.waitForSelector("text=Copied");
  const rows = rowsOfCommand(await page.evaluate(() => navigator.clipboard.readText()));
  assert.deepEqual(
    rows.map(({ name, self }) => [name, self]),
    [["main", 4e6]],
  );
});

test.eachInput("picks threads by their cost", async ({ open, file, use }) => {
  const page = await open([file("a.json", TRACE), QUICK]);
  await use(page, ".picker >> text=thread");
  assert.deepEqual(await textsOf(page, ".values label"), ["ui 1.00 s 80.0%", "io 250 ms 20.0%"]);
  await use(page, ".values label:has-text('io') input");
  await use(page, ".menu >> text=Done");
  assert.equal(await selves(page), "read 250 ms");
  assert.equal(await textOf(page, ".chip"), "thread=io ×");
  await use(page, ".lane >> text=ui >> ..");
  assert.equal(await selves(page), "draw 500 ms, load 500 ms");
  await use(page, ".picker >> text=thread");
  await use(page, ".menu >> text=Show all");
  assert.equal(await textOf(page, "#total"), "1.25 s");
});

test("keeps a chain in the URL, in order, for every view and for Back", async ({ open, file }) => {
  const page = await open([file("a.folded", STACKS), QUICK]);
  await page.click(".body a >> text=parse", { button: "right" });
  await click(page, ".menu >> text=Start from");
  await page.focus(".grid");
  await press(page, "Home", "f", "ArrowDown", "ArrowDown", "Enter");
  assert.match(page.url(), /#from=%3Dparse&hide=%3Dlex$/);
  await page.reload();
  await page.waitForSelector("main.live");
  assert.equal(await selves(page), "parse 50");
  await click(page, "nav >> text=Flame graph");
  assert.equal(await tooltipAt(page, 1, 0.9), "parse Total 50 (100.0%) Self 40 (80.0%)");
  await page.mouse.click(...(await framePoint(page, 1, 0.9)), { button: "right" });
  await click(page, ".menu >> text=Fold recursion");
  assert.equal(await tooltipAt(page, 1, 0.9), "parse Total 50 (100.0%) Self 50 (100.0%)");
  await click(page, ".chip a");
  assert.deepEqual(await textsOf(page, ".chip"), ["hide lex ×", "fold recursion ×"]);
  await click(page, "text=Remove all");
  await back(page);
  assert.equal(await page.locator(".chip").count(), 2);
});

test("says why a filter in a link is not applied", async ({ open, file }) => {
  const fragment = "#between=1s..2s&focus=name~%25b()&hide=lex";
  const page = await open([file("a.folded", STACKS), QUICK], { fragment });
  const [range, pattern] = await textsOf(page, ".chip.broken");
  assert.match(range, /not applied: this page has no times/);
  assert.match(pattern, /not applied: .*Lua pattern/);
  assert.equal(await selves(page), "parse 50, eval 25, idle 20, main 5");
});

test("a graph's tables are measured until a filter makes them estimates", async ({ open }) => {
  const shop = "examples/profiles/shop.pstats";
  const page = await open([shop, QUICK], { fragment: "#focus=deepcopy" });
  const firstSelf = async () => Number(await page.getAttribute(".body .self data", "value"));
  assert.match(await textOf(page, ".caveat"), /These figures are estimates/);
  assert.match(await textOf(page, ".body .self"), /^~/);
  await click(page, ".copy");
  const [{ self }] = rowsOfCommand(await textOf(page, "code"));
  assert(Math.abs((await firstSelf()) / self - 1) < 1e-9);
  await press(page, "Escape");
  await click(page, ".chip a");
  assert(!(await page.isVisible(".caveat")));
  assert.doesNotMatch(await textOf(page, ".body .self"), /~/);
  assert.equal(await firstSelf(), rowsOf("top", shop)[0].self);
});

test("opens the links that were made in released pages", async ({ open, file }) => {
  const page = await open([file("a.folded", STACKS), QUICK], { fragment: "#fn=1&sort=-total&q=a" });
  const visit = (fragment) =>
    page.goto(page.url().replace(/#.*/, fragment)).then(() => settled(page));
  assert.equal(await textOf(page, "aside h2"), "eval");
  assert.equal(await selves(page), "eval 25, parse 0, main 5");
  // Frames are numbered depth first, the widest first: all, main, parse, lex, parse, lex, eval.
  await visit("#view=flame&zoom=4&fn=4");
  assert.match(await tooltipAt(page, 4, 0.9), /^lex Total 10 /);
  await visit("#view=flame&inverted=1&zoom=4");
  assert.match(await tooltipAt(page, 3, 0.1), /^parse Total 10 /);
  // Of two that are as wide, the new side's comes first.
  const sides = [file("old.folded", "a 5\nb 2\n"), file("new.folded", "b 5\n")];
  const comparison = await open(["diff", ...sides, QUICK], { fragment: "#view=flame&zoom=1" });
  assert.match(await tooltipAt(comparison, 1, 0.9), /^b /);
});

test("a large graph has every metric's tables, and says which has stacks", async ({
  open,
  file,
}) => {
  const [metrics, callees] = [Array.from({ length: 21 }, (_, i) => `M${i}`), 5000];
  const costs = metrics.map((_, i) => i + 1).join(" ");
  const each = (lines) => Array.from({ length: callees }, (_, i) => lines(`f${i}`)).join("");
  const calls = `events: ${metrics.join(" ")}\nfn=main\n${each((name) => `cfn=${name}\ncalls=1 1\n1 ${costs}\n`)}${each((name) => `fn=${name}\n1 ${costs}\n`)}`;
  const page = await open([file("a.callgrind", calls), QUICK], { fragment: "#ignore=%3Df7" });
  assert.equal(await textOf(page, "#total"), "~4,999, 100.0% of 5,000");
  await page.selectOption("header select", "M2");
  await settled(page);
  assert.equal(await textOf(page, "#total"), "15,000");
  assert.match(await textOf(page, ".chip.broken"), /not applied/);
  assert.match(await textOf(page, ".caveat"), /write the page with --metric M2/);
});

test("the picker keeps a thread that a range has emptied", async ({ open, file }) => {
  const fragment = "#where-label=thread%3Dio&between=600ms..";
  const page = await open([file("a.json", TRACE), QUICK], { fragment });
  await click(page, ".picker >> text=thread");
  assert.deepEqual(await textsOf(page, ".values label"), ["ui 400 ms 100.0%", "io 0 0.0%"]);
  await click(page, ".values label:has-text('ui') input");
  assert.deepEqual(await textsOf(page, ".chip b"), ["600ms..", "thread=io || thread=ui"]);
});

test("the picker picks all that its search found", async ({ open, file }) => {
  const names = [...Array.from({ length: 150 }, (_, i) => `pool-${i}`), "Pool-x", "ui", "io"];
  const events = names.flatMap((name, i) => [thread(name, i + 1), span("f", i + 1, 0, 1000)]);
  const page = await open([file("a.json", JSON.stringify(events)), QUICK]);
  await click(page, ".picker >> text=thread");
  await page.fill(".menu [type=text]", "pool-");
  await click(page, "text=Pick all 151");
  assert.equal(await textOf(page, "#total"), "151 ms, 98.7% of 153 ms");
  await click(page, ".values input >> nth=0");
  assert.equal(await textOf(page, "#total"), "150 ms, 98.0% of 153 ms");
  await click(page, ".values input >> nth=0");
  await click(page, ".menu >> text=Done");
  await click(page, ".copy");
  const command = await textOf(page, "code");
  assert(command.length < 100, command);
  assert.equal(rowsOfCommand(command)[0].self, 151e6);
});
