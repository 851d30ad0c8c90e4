// The detail's links and notes, where the keys' focus goes, and how names are shortened.

const assert = require("node:assert/strict");
const { click, framePoint, press, settled, suite, textOf, textsOf } = require("./driver");

const test = suite();
const QUICK = "--no-call-graph";
const CHAIN = Array.from({ length: 80 }, (_, i) => `f${i}`).join(";");
const focused = (page) => page.evaluate(() => document.activeElement.className);

test.eachInput("shows a deep, thin frame in the flame graph", async ({ open, file, use }) => {
  const page = await open([file("a.folded", `other 100000\n${CHAIN};deep 1\n`), QUICK]);
  await use(page, ".body a >> text=deep");
  await use(page, "text=Show in the flame graph");
  assert.match(await textOf(page, ".readout"), /deep Total 1 /);
  assert.equal(await focused(page), "flames");
  const scrolled = await page.locator(".flames").evaluate((it) => it.scrollTop);
  await page.mouse.move(...(await framePoint(page, 81 - scrolled / 20, 0.5)));
  assert.equal(await textOf(page, ".tooltip:visible strong"), "deep");
  await use(page, "text=Reset zoom");
  assert.equal(await focused(page), "flames");
});

test("the tooltip follows scrolling", async ({ open, file }) => {
  const page = await open([file("a.folded", `${CHAIN} 1\n`), QUICK], { fragment: "#view=flame" });
  await page.mouse.move(...(await framePoint(page, 3, 0.5)));
  assert.equal(await textOf(page, ".tooltip strong"), "f2");
  await page.mouse.wheel(0, 200);
  await page.waitForSelector(".tooltip strong:text-is('f12')");
  await page.focus(".flames");
  await press(page, "ArrowDown");
  assert.equal(await textOf(page, ".tooltip:visible strong"), "f13");
  await page.locator(".flames").evaluate((it) => it.scrollBy(0, 600));
  await settled(page);
  assert(!(await page.isVisible(".tooltip")));
});

test.eachInput("Show more moves the focus to the first new row", async ({ open, file, use }) => {
  const stacks = Array.from({ length: 15 }, (_, i) => `c${i};leaf ${20 - i}\n`).join("");
  const page = await open([file("a.folded", stacks), QUICK], { fragment: "#fn=0" });
  await use(page, "text=Show more");
  assert.equal(await page.locator(".callers tbody tr").count(), 15);
  assert.equal(await textOf(page, ":focus"), "c12");
});

test("says why callers do not add up to a function's self cost", async ({ open, file }) => {
  const page = await open([file("a.folded", "main;walk 40\nmain;walk;walk 30\nwalk 30\n"), QUICK]);
  assert.deepEqual(await textsOf(page, ".callers tbody tr"), ["main 40 70", "walk 30 30"]);
  assert.match(await textOf(page, ".callers"), /account for 70\.0% of its self cost.*recursive/);
});

test("different functions get different labels", async ({ open, file }) => {
  const long = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >";
  const names = [
    "<built-in method builtins.isinstance>",
    "<built-in method builtins.issubclass>",
    `std::vector<${long}>::operator[](unsigned long)`,
    `geo::KdTree<double, ${long}>::nearest(int)`,
    `geo::KdTree<float, ${long}>::nearest(int)`,
    `geo::Grid<float, ${long}>::nearest(int)`,
    `text::split(${long} const&)`,
    `text::split(${long} const&, char)`,
  ];
  const stacks = names.map((name, i) => `main;${name} ${20 - i}\n`).join("");
  const page = await open([file("a.folded", stacks), QUICK], {
    viewport: { width: 375, height: 700 },
  });
  const inTable = (await textsOf(page, ".body .name a")).slice(0, -1);
  await click(page, ".body a >> text=main");
  const picture = await open([file("a.folded", stacks)], { ending: "svg" });
  const inPicture = (await picture.locator("#frames text").allTextContents()).slice(2);
  for (const labels of [inTable, await textsOf(page, ".callees tbody a"), inPicture]) {
    assert.equal(new Set(labels).size, names.length, labels.join("\n"));
    assert.match(labels[0], /isinstance$/);
    assert.match(labels[2], /operator\[\]$/);
  }
});
