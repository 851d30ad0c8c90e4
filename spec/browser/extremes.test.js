// Names that try to be markup, and profiles of unusual shapes.

const assert = require("node:assert/strict");
const {
  click,
  clickFrame,
  colourAt,
  search,
  settled,
  suite,
  textsOf,
  tooltipAt,
} = require("./driver");

const test = suite();

const NAMES = [
  ["</script><img src=x onerror=alert(1)>"],
  ["<!--<script>"],
  ["]]></title><svg onload=alert(2)>"],
  ["\"quoted\" & 'single' %s"],
  ["nul\0tab\tend", "nul\\x00tab\\x09end"],
  ["bad\xff\xc3", "bad\\xff\\xc3"],
  ["__proto__"],
];
const SHOWN = NAMES.map((name) => name.at(-1));
const HOSTILE = Buffer.from(
  NAMES.map(([name], i) => `main;${name} ${20 - i}\n`).join(""),
  "latin1",
);

async function visitEveryView(page) {
  for (const tab of await page.locator("nav a").all()) {
    await tab.click();
    await settled(page);
    assert.doesNotMatch(await page.innerText("body"), /NaN|undefined|Infinity/);
    assert.equal(await page.locator("img, [onload], [onerror]").count(), 0);
  }
}

test("names stay text in the page", async ({ open, file }) => {
  const words = [file("<b>.folded", HOSTILE), "--parser", "folded"];
  const page = await open(words);
  assert.equal(await page.innerText("h1"), "<b>.folded");
  assert.deepEqual(await textsOf(page, ".body .name a"), [...SHOWN, "main"]);
  await visitEveryView(page);
  assert((await page.textContent(".picture")).includes(SHOWN[1]));
  await click(page, "nav >> text=Flame graph");
  assert((await tooltipAt(page, 2, 0.05)).startsWith(SHOWN[0]));
  const plain = await open(words, { javaScriptEnabled: false });
  assert.deepEqual(await textsOf(plain, "td:nth-child(6)"), [...SHOWN, "main"]);
});

test("files, modules and metrics stay text too", async ({ open, file }) => {
  const [markup] = NAMES[0];
  const places = (n) => `ob=${markup}${n}\nfl=${markup}${n}\nfn=f${n}\n1 5 5\n`;
  const page = await open([
    file("a.callgrind", `events: </script> <!--\n${places(1)}${places(2)}`),
  ]);
  assert.deepEqual(await page.locator("option").allTextContents(), ["</script>", "<!--"]);
  assert.equal(await page.innerText(".place"), `${markup}1`);
  await visitEveryView(page);
});

test("names stay text in the SVG", async ({ open, file }) => {
  const page = await open([file("a.folded", HOSTILE), "--parser", "folded"], { ending: "svg" });
  const titles = await page.locator("#frames title").allTextContents();
  assert.deepEqual(
    titles.map((title) => title.split("\n")[0]),
    ["all", "main", ...SHOWN],
  );
  await search(page, "<!--");
  assert.equal(await page.locator(".match").count(), 1);
});

test("an empty profile", async ({ open, file }) => {
  const words = [file("a.folded", "main 1\n"), "--focus", "nothing"];
  const page = await open(words);
  await visitEveryView(page);
  await click(page, "nav >> text=Flame graph");
  assert.match(await page.innerText("footer"), /no cost to draw/);
  assert.match(await (await open(words, { ending: "svg" })).textContent("svg"), /no cost to draw/);
});

test("a flat profile", async ({ open, file }) => {
  const page = await open([file("a.callgrind", "events: Ir\nfn=a\n1 3\nfn=b\n1 1\n")]);
  await visitEveryView(page);
  assert.match(await page.innerText("aside"), /does not say who called whom/);
  await click(page, "nav >> text=Flame graph");
  assert.match(await tooltipAt(page, 1, 0.9), /^b Total 1 \(25\.0%\)/);
});

test("costs that cancel out", async ({ open, file }) => {
  const page = await open([file("a.folded", "main;grow 30\nmain;shrink -30\n")]);
  await visitEveryView(page);
  await click(page, "nav >> text=Flame graph");
  assert.match(await tooltipAt(page, 2, 0.75), /^shrink Total -30 /);
  assert.notDeepEqual(await colourAt(page, 2, 0.75), await colourAt(page, 2, 0.25));
});

test("fprof's totals above the whole", async ({ open, file }) => {
  const analysis = `%% Analysis results:
{ analysis_options, [{callers, true}, {sort, acc}, {totals, false}, {details, true}]}.
[{ totals, 2, 50.000, 10.000}].
[{ "<0.1.0>", 2, undefined, 10.000}].
{[{undefined, 1, 50.000, 10.000}], { {m,f,0}, 1, 50.000, 10.000}, [{suspend, 1, 40.000, 0.000}]}.
{[{{m,f,0}, 1, 40.000, 0.000}], { suspend, 1, 40.000, 0.000}, []}.
`;
  const page = await open([file("a.analysis", analysis)]);
  assert.equal((await textsOf(page, ".body .total"))[0], "50.0 ms 100.0%");
  assert.match(await page.innerText("footer"), /time suspended/);
  await click(page, "nav >> text=Flame graph");
  assert.match(await tooltipAt(page, 1, 0.99), /^m:f\/0 .*Total ~10\.0 ms \(100\.0%\)/);
});

test("a stack 100,000 frames deep", async ({ open, file }) => {
  const stack = Array.from({ length: 100000 }, (_, i) => `f${i % 1000}`).join(";");
  const profile = file("deep.folded", `${stack};leaf 1\n`);
  const page = await open([profile, "--no-call-graph"], { fragment: "#view=flame" });
  await page.locator(".flames").evaluate((flames) => (flames.scrollTop = 99995 * 20));
  await settled(page);
  const rows = Math.floor((await page.locator(".flames canvas").boundingBox()).height / 20);
  await clickFrame(page, rows - 1, 0.5);
  assert.match(await page.innerText(".selection"), /leaf|f999/);
  await click(page, "text=Inverted");
  assert.match(await page.innerText("footer"), /deeper than 500 frames/);
  const picture = await open([profile], { ending: "svg" });
  assert.equal(await picture.locator("#frames g").count(), 501);
});
