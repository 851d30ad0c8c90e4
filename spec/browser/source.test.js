// Source, and the call graph.

const assert = require("node:assert/strict");
const path = require("node:path");
const {
  back,
  click,
  drag,
  isInSight,
  press,
  search,
  settled,
  shell,
  suite,
  textOf,
  textsOf,
} = require("./driver");

const test = suite();
const CURSOR = ".body > [aria-selected=true]";

/** Functions have no line of their own. `hot` has the costliest line of a.c, far from `cool`. */
const CALLS = `events: Ir
fl=a.c
fn=hot
2 50
cfn=cool
calls=2 150
3 30
fn=cool
150 4
151 6
cfl=b.c
cfn=leaf
calls=5 1
151 20
fl=b.c
fn=leaf
1 20
fl=absent.c
fn=outside
1 20
`;

function withSource(file) {
  file("a.c", Array.from({ length: 200 }, (_, i) => `a(${i + 1});\n`).join(""));
  file("b.c", "b(1);\n");
  const profile = file("a.callgrind", CALLS);
  return [profile, "--source", path.dirname(profile), "--no-call-graph"];
}

test.eachInput("opens a function's own lines, with their calls", async ({ open, file, use }) => {
  const page = await open(withSource(file));
  await use(page, ".body a >> text=cool");
  await use(page, "text=Show the source");
  assert.equal(await textOf(page, CURSOR), "6 6.0% 26 26.0% 151 a(151);");
  assert(await isInSight(page, CURSOR));
  assert.deepEqual(await textsOf(page, ".own .line"), ["150", "151"]);
  assert.equal(await textOf(page, `${CURSOR} + *`), "20 20.0% leaf b.c 5 calls");
});

test.eachInput("a call is a link to the callee's source", async ({ open, file, use }) => {
  const page = await open(withSource(file), { fragment: "#view=source&fn=0&closed=1" });
  await use(page, ".call a >> text=cool");
  assert.match(await textOf(page, CURSOR), /a\(151\);$/);
  assert(await isInSight(page, CURSOR));
  assert.equal(await textOf(page, "aside h2"), "cool");
});

test("shows no unrelated code beside the selection", async ({ open, file }) => {
  const page = await open(withSource(file), { fragment: "#view=source" });
  await page.selectOption(".toolbar select", { label: "b.c (20.0%)" });
  await settled(page);
  assert.match(await textOf(page, CURSOR), /b\(1\);$/);
  assert(!(await page.isVisible("aside")));
  for (const [name, shown] of [
    ["cool", /a\(151\);/],
    ["outside", /no source for outside\.(?![^]*\(1\);)/],
  ]) {
    await click(page, "nav >> text=Functions");
    await click(page, `.body a >> text=${name}`);
    await click(page, "nav >> text=/^Source$/");
    assert.match(await textOf(page, ".source"), shown);
  }
  assert(!(await page.isVisible(".source .grid")));
});

test.eachInput("closing the detail keeps the selection's source", async ({ open, file, use }) => {
  const viewport = { width: 375, height: 700 };
  const page = await open(withSource(file), { viewport });
  await use(page, ".body a >> text=leaf");
  await use(page, "nav >> text=/^Source$/");
  await use(page, ".close");
  assert(!(await page.isVisible("aside")));
  assert.match(await textOf(page, CURSOR), /b\(1\);$/);
});

test("lines follow the filters, and a search steps through them", async ({ open, file }) => {
  const page = await open(withSource(file), { fragment: "#view=source&ignore=leaf" });
  await search(page, "/\\((51|151)\\)/");
  await press(page, "Enter", "Enter");
  assert.equal(await textOf(page, "output"), "Matched: 2 lines · 2 of 2");
  assert.match(await textOf(page, CURSOR), /^~6 7\.5% ~6 7\.5% 151 /);
  assert(await isInSight(page, CURSOR));
});

const CALC = "examples/profiles/calc.callgrind";
const box = (name) => `.picture .node:has(text:text-is("${name}"))`;

test.eachInput(
  "the call graph opens legibly on its hottest box, and pans",
  async ({ open, use, input }) => {
    const page = await open([CALC]);
    const hottest = box(await textOf(page, ".body .name a"));
    await use(page, "nav >> text=Call graph");
    assert(await isInSight(page, hottest));
    assert(await isInSight(page, "nav [aria-current]"));
    const pixels = await page
      .locator(".picture text")
      .evaluateAll((texts) =>
        texts.map((text) => text.getAttribute("font-size") * text.getScreenCTM().a),
      );
    assert(Math.min(...pixels) >= 7);
    const before = await page.locator(hottest).boundingBox();
    if (input === "keyboard") {
      await page.press(".picture", "ArrowUp");
      const hasMoved = ([element, y]) => element.getBoundingClientRect().y > y + 20;
      await page.waitForFunction(hasMoved, [await page.$(hottest), before.y]);
    } else {
      const [x, y] = [before.x + before.width / 2, before.y + before.height / 2];
      await drag(page, input, [
        [x, y],
        [x, y + 60],
      ]);
      assert.equal(Math.round((await page.locator(hottest).boundingBox()).y - before.y), 60);
    }
    assert.doesNotMatch(page.url(), /fn=/);
    assert.equal(await page.evaluate(() => String(getSelection())), "");
    await use(page, "text=Zoom out");
    assert((await page.locator(hottest).boundingBox()).width < before.width * 0.8);
    await use(page, hottest);
    assert.match(page.url(), /fn=0/);
  },
);

test("a search brings each box into sight", async ({ open }) => {
  const page = await open([CALC], { fragment: "#view=graph" });
  await search(page, "/^(worker|sym_get)$/");
  for (const [place, name] of ["sym_get", "worker"].entries()) {
    await press(page, "Enter");
    assert.equal(await textOf(page, "output"), `Matched: 2 of the boxes · ${place + 1} of 2`);
    assert(await isInSight(page, box(name)));
  }
});

test("the call graph says when it does not follow the page", async ({ open, file }) => {
  const calls = "events: Ir Dr\nfn=a\n1 1 9\ncfn=b\ncalls=1 1\n1 9 1\nfn=b\n1 9 1\n";
  const page = await open([file("a.callgrind", calls)], { fragment: "#view=graph&hide=b" });
  assert.match(await textOf(page, ".banner:visible"), /does not follow.* drawn in Ir/);
  await click(page, ".chip a");
  assert(!(await page.isVisible(".banner")));
  await page.selectOption("header select", "Dr");
  await settled(page);
  assert.match(await textOf(page, ".banner:visible"), /does not follow.* drawn in Ir/);
  await click(page, ".copy");
  assert.match(await textOf(page, "code"), /^profkit dot \S+ --metric Dr$/);
});

/** Line 10 is the costliest of the file, but `small` has most of its cost on line 120. */
const SHARED_LINE = `events: Ir
fl=a.c
fn=big
10 90
fn=small
10 1
120 5
cfn=far
calls=1 190
130 4
fn=far
190 4
`;

function withSharedLine(file) {
  const words = withSource(file);
  file("a.callgrind", SHARED_LINE);
  return words;
}

test("opens at the line where the function itself costs most", async ({ open, file }) => {
  const page = await open(withSharedLine(file));
  await click(page, ".body a >> text=small");
  await click(page, "text=Show the source");
  assert.match(await textOf(page, CURSOR), /a\(120\);$/);
  await click(page, "text=Next costly line");
  assert.match(await textOf(page, CURSOR), /a\(10\);$/);
});

test("Back and a reload return to the line", async ({ open, file }) => {
  const page = await open(withSharedLine(file), { fragment: "#view=source&fn=1&closed=1" });
  await click(page, ".call a >> text=far");
  assert.match(await textOf(page, CURSOR), /a\(190\);$/);
  await back(page);
  assert.match(await textOf(page, CURSOR), /a\(130\);$/);
  assert(await isInSight(page, CURSOR));
  await page.focus(".grid");
  await press(page, "ArrowDown", "ArrowDown");
  await page.reload();
  assert.match(await page.innerText(CURSOR), /a\(131\);$/);
});

test("a box selects its function, whatever its name", async ({ open, file }) => {
  const long = "T".repeat(1500);
  const names = [`a<${long}1>`, `a<${long}2>`, "two  spaces\\N", "twin", "twin", "plain 7"];
  const parts = names.map((name, i) => `ob=lib${i}.so\nfl=a.c\nfn=${name}\n1 ${60 - i}\n`);
  const calls = `events: Ir\n${parts.join("")}cfn=leaf\ncalls=1 1\n1 9\nfn=leaf\n1 9\n`;
  const page = await open([file("a.callgrind", calls)], { fragment: "#view=graph" });
  await click(page, "button >> text=Fit");
  const chosen = [];
  for (const node of await page.locator(".picture .node").all()) {
    await node.click();
    await settled(page);
    chosen.push(`${await page.textContent("aside h2")} ${await textOf(page, "aside .self dd")}`);
  }
  assert.deepEqual(chosen, [...names.map((name, i) => `${name} ${60 - i}`), "leaf 9"]);
});

test("cost past the end of a file that has shrunk is still listed", async ({ open, file }) => {
  const words = withSharedLine(file);
  file("a.c", "short();\n".repeat(20));
  const page = await open(words, { fragment: "#view=source&fn=1&closed=1" });
  assert.equal(await textOf(page, CURSOR), "5 5.0% 5 5.0% 120 (past the end of the file)");
});

/** As in a recording of Lua, C functions have their cost on the line that called them. */
const RECORDING = `
local builder = require("profkit").builder()
local render = builder:at(builder:fn { name = "render", file = "a.c", line = 2 }, 4)
local format, collect = builder:fn { name = "format" }, builder:fn { name = "collect" }
builder:stack({ render }, 2000000, { line = 4 })
builder:stack({ render, format }, 5000000, { line = 4, file = "a.c" })
builder:stack({ render, format, collect }, 1000000, { line = 4, file = "a.c" })
local others = {}
for i = 1, 200 do
  others[i] = builder:fn { name = "other" .. i }
end
math.randomseed(1)
for _ = 1, arg[2] do
  local frames = {}
  for depth = 1, 50 do
    frames[depth] = others[math.random(#others)]
  end
  builder:stack(frames, 2000000 // math.tointeger(arg[2]))
end
assert(builder:finish():write(arg[1]))
`;

/** A fifth of its cost is in so many other stacks. */
function withRecording(file, stacks) {
  const [, ...flags] = withSource(file);
  const profile = file("a.profkit", "");
  shell(`lua '${file("record.lua", RECORDING)}' '${profile}' ${stacks}`);
  return [profile, ...flags];
}

for (const [size, stacks] of Object.entries({ whole: 1, trimmed: 80000 })) {
  test(`a line has the cost of its C functions once, on a ${size} page`, async ({ open, file }) => {
    const page = await open(withRecording(file, stacks), { fragment: "#view=flame" });
    assert.equal(/are merged into/.test(await textOf(page, "footer")), size === "trimmed");
    await click(page, "nav >> text=/^Source$/");
    assert.equal(await textOf(page, ".toolbar option"), "a.c (80.0%)");
    assert.deepEqual(await textsOf(page, ".body > :has(data)"), [
      "8,000,000 80.0% 8,000,000 80.0% 4 a(4);",
      "6,000,000 60.0% format",
    ]);
  });
}

test("a C function's source is the call to it", async ({ open, file }) => {
  const page = await open(withRecording(file, 1));
  await click(page, ".body a >> text=format");
  await click(page, "text=Show the source");
  assert.equal(await textOf(page, CURSOR), "6,000,000 60.0% format");
});
