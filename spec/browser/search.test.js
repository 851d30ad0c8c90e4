// What a search finds, and stepping through its matches.

const assert = require("node:assert/strict");
const {
  back,
  click,
  colourAt,
  isInSight,
  press,
  search,
  settled,
  suite,
  textOf,
  textsOf,
} = require("./driver");
const { STACKS, withFiles } = require("./profiles");

const test = suite();
const QUICK = "--no-call-graph";
const NAMES = ".body .name a";

test("finds names and places as they are displayed", async ({ open, file }) => {
  const names = [
    "geo::KdTree<double, 3>::nearest(Point const&)",
    "org/mozilla/Context.call",
    "org_mozilla",
  ];
  const page = await open([file("a.folded", names.map((name) => `${name} 1\n`).join("")), QUICK]);
  for (const [query, name] of [
    ["geo::KdTree::nearest", names[0]],
    ["nearest ", names[0]],
    ["org.mozilla", names[1]],
  ]) {
    await search(page, query);
    assert.deepEqual(await textsOf(page, NAMES), [name]);
  }
  const python = await open(["examples/profiles/shop.pstats", QUICK]);
  await search(python, "copy.py:128");
  assert.deepEqual(await textsOf(python, ".body .name"), ["deepcopy copy.py:128"]);
});

test("reports a broken pattern, and takes each search as one step back", async ({ open, file }) => {
  const page = await open([file("a.folded", STACKS), QUICK]);
  await page.keyboard.type("/lex");
  await press(page, "Enter");
  await page.keyboard.type("/eval");
  await settled(page);
  assert.deepEqual(await textsOf(page, NAMES), ["eval"]);
  await back(page);
  assert.equal(await page.inputValue("input[type=search]"), "lex");
  assert.deepEqual(await textsOf(page, NAMES), ["lex"]);
  await search(page, "/(/");
  assert.match(await textOf(page, ".problem"), /^Not a regular expression/);
  assert.equal((await textsOf(page, NAMES)).length, 5);
});

test.eachInput(
  "marks thin matches in the flame graph, and steps to them",
  async ({ open, file, use }) => {
    const chain = Array.from({ length: 60 }, (_, i) => `f${i}`).join(";");
    const stacks = `a 50000\nb;needle 1\nb 29999\nc;${chain};needle 2\nc 19998\n`;
    const page = await open([file("a.folded", stacks), QUICK]);
    await use(page, "nav >> text=Flame graph");
    const { width } = await page.locator(".flames canvas").boundingBox();
    const across = 0.5 + 1.25 / width;
    const unmarked = await colourAt(page, 2, across);
    await search(page, "needle");
    const marked = await colourAt(page, 2, across);
    assert(unmarked[3] < 64 && marked[3] === 255);
    await press(page, "Enter");
    assert.equal(await textOf(page, "output"), "Matched: 3 (0.0%) · 1 of 2");
    assert.match(await textOf(page, ".readout"), /needle Total 2 /);
    const { top, height } = await page
      .locator(".flames")
      .evaluate((it) => ({ top: it.scrollTop, height: it.clientHeight }));
    assert(top <= 62 * 20 && 63 * 20 <= top + height);
    await press(page, "Enter");
    assert.match(await textOf(page, ".readout"), /needle Total 1 /);
    await press(page, "Shift+Enter");
    assert.match(await textOf(page, "output"), /1 of 2$/);
  },
);

test.eachInput(
  "steps through the tree, whose sums are of the matches",
  async ({ open, file, use }) => {
    const many = Array.from({ length: 40 }, (_, i) => [`get${i}@/app/f${i}.js`, 41 - i]);
    const profile = withFiles({ ...Object.fromEntries(many), "put@/app/put.js": 140 });
    const page = await open([file("a.cpuprofile", profile), QUICK]);
    await use(page, "nav >> text=Source tree");
    await search(page, "get");
    assert.equal(await textOf(page, ".body > *"), "/app 860 ms 86.0%");
    assert.match(await textOf(page, "footer"), /matching functions only: 860 ms \(86\.0%\)/);
    await press(page, "Shift+Enter");
    assert.match(await textOf(page, "[aria-selected=true]"), /^get39 /);
    assert(await isInSight(page, "[aria-selected=true]"));
    await press(page, "Enter");
    assert.match(await textOf(page, "[aria-selected=true]"), /^get0 /);
  },
);

test("a comparison's search covers both sides, and old names", async ({ open, file }) => {
  const calls = (name) => `main;${name};hash 3000\nmain;${name} 2000\nmain;steady 1000\n`;
  const base = file("a.folded", `${calls("normalize")}main;vanished 2000\n`);
  const page = await open(["diff", base, file("b.folded", calls("canonical")), QUICK]);
  await search(page, "normalize");
  assert.match((await textsOf(page, ".body > *")).join("|"), /^canonical renamed [^|]*$/);
  await search(page, "vanished");
  assert.deepEqual(await textsOf(page, NAMES), ["vanished"]);
  await click(page, "nav >> text=Flame graph");
  assert.equal(await textOf(page, "output"), "Matched: 2,000 (25.0%) → 0 (0.0%)");
});
