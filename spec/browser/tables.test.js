// The functions, the detail, the source tree, the source and the call graph.

const assert = require("node:assert/strict");
const path = require("node:path");
const {
  back,
  click,
  press,
  profkit,
  rowsOf,
  search,
  settled,
  suite,
  textsOf,
} = require("./driver");

const test = suite();
const SHOP = "examples/profiles/shop.pstats";
const NAMES = ".body .name a";

const CALLS = `events: Ir Dr
fl=src/app/main.c
fn=main
2 10 1
cfl=src/lib/parse.c
cfn=parse
calls=2 1
3 70 4
cfl=???
cfn=mystery
calls=1 1
3 20 95
fl=src/lib/parse.c
fn=parse
2 25 3
cfl=src/lib/lex.c
cfn=lex
calls=9 1
2 45 1
fl=src/lib/lex.c
fn=lex
1 45 1
fl=???
fn=mystery
0 20 95
`;

/** Every row of the table, read by scrolling through it. */
function everyRow(page) {
  return page.locator(".grid").evaluate(async (grid) => {
    const rows = [];
    for (let top = 0; top < grid.scrollHeight; top += grid.clientHeight) {
      grid.scrollTop = top;
      await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
      for (const row of grid.querySelectorAll(".body > *")) {
        const exact = (key) => Number(row.querySelector(`.${key} data`).value);
        const shown = [...row.querySelectorAll(":is(.self, .total) > *, .calls")];
        rows[row.ariaRowIndex - 2] = {
          name: row.querySelector(".named").title.split("\n")[0],
          self: exact("self"),
          total: exact("total"),
          shown: shown.map((cell) => cell.textContent).sort(),
        };
      }
    }
    return rows;
  });
}

for (const name of ["shop.pstats", "calc.callgrind", "calc.perf.gz"]) {
  test(`the figures of ${name} are those of top, exact and as written`, async ({ open }) => {
    const profile = `examples/profiles/${name}`;
    const [titles, , ...written] = profkit("top", profile, "--as", "markdown", "--limit", "0")
      .split("\n")
      .filter((line) => line.startsWith("|"))
      .map((line) => line.split("|").map((cell) => cell.trim().replace("\\~", "~")));
    const expected = rowsOf("top", profile).map((row, i) => ({
      name: row.name,
      self: row.self,
      total: row.total,
      shown: written[i].slice(1, titles.indexOf("function")).sort(),
    }));
    assert(expected.length > 10);
    assert.deepEqual(await everyRow(await open([profile, "--no-call-graph"])), expected);
  });
}

test("sorts by each column, both ways, and draws only the rows in sight", async ({ open }) => {
  const page = await open([SHOP, "--no-call-graph"]);
  for (const key of ["calls", "total", "self_per_call", "total_per_call", "self"]) {
    await click(page, `.head .${key} a`);
    const [first] = rowsOf("top", SHOP, "--sort", key);
    assert.equal((await textsOf(page, NAMES))[0], first.name, key);
    assert.equal(await page.getAttribute(`.head .${key}`, "aria-sort"), "descending");
  }
  await click(page, ".head .self a");
  const least = Math.min(...rowsOf("top", SHOP).map((row) => row.self));
  assert.equal(Number(await page.getAttribute(".body .self data", "value")), least);
  assert((await page.locator(NAMES).count()) < 50);
});

test("searches, follows a caller, goes back, and reopens a link", async ({ open, file }) => {
  const page = await open([file("calls.callgrind", CALLS)]);
  await search(page, "LIB");
  assert.deepEqual(await textsOf(page, NAMES), []);
  await search(page, "/^(lex|main)$/");
  assert.deepEqual(await textsOf(page, NAMES), ["lex", "main"]);
  await search(page, "lib/");
  assert.deepEqual(await textsOf(page, NAMES), ["lex", "parse"]);

  await click(page, `${NAMES} >> text=lex`);
  assert.deepEqual(await textsOf(page, ".callers tbody tr"), ["parse parse.c 9 45 45"]);
  await click(page, ".callers a");
  assert.equal(await page.innerText("aside h2"), "parse");
  assert.deepEqual(await textsOf(page, ".callers tbody tr"), ["main main.c 2 25 70"]);
  assert.deepEqual(await textsOf(page, ".callees tbody tr"), ["lex lex.c 9 45 45"]);
  await back(page);
  assert.equal(await page.innerText("aside h2"), "lex");

  await page.goForward();
  await page.reload();
  await page.waitForSelector("main.live");
  assert.equal(await page.inputValue("input"), "lib/");
  assert.deepEqual(await textsOf(page, "[aria-selected=true] a"), ["parse"]);
});

test("keeps its place, and its links current, while the state changes", async ({ open }) => {
  const page = await open([SHOP, "--no-call-graph"], { fragment: "#fn=200" });
  await click(page, "nav >> text=Flame graph");
  await back(page);
  assert(await page.isVisible("[aria-selected=true]"));
  await click(page, ".head .total a");
  await click(page, ".callers a");
  assert.equal(await page.getAttribute(".head .total", "aria-sort"), "descending");
});

test("keeps every key of a search that is typed quickly", async ({ open }) => {
  const page = await open([SHOP, "--no-call-graph"]);
  await page.keyboard.type("/_deepcopy_d");
  await settled(page);
  assert.deepEqual(await textsOf(page, NAMES), ["_deepcopy_dict"]);
});

test("marks the credit that is shared out by call counts", async ({ open, file }) => {
  const plugin = file(
    "counts.lua",
    `local pk = require "profkit"
    pk.parsers.counts = { parse = function()
      local b = pk.builder()
      local a, c, leaf = b:fn { name = "a" }, b:fn { name = "c" }, b:fn { name = "leaf" }
      b:cost(a, 1); b:cost(c, 1); b:cost(leaf, 80)
      b:call(a, leaf, { calls = 3 }); b:call(c, leaf, { calls = 1 })
      return b:finish()
    end }`,
  );
  const page = await open([SHOP, "--plugin", plugin, "--parser", "counts"]);
  assert.deepEqual(await textsOf(page, ".callers tbody tr"), ["a 3 ~60 ~60", "c 1 ~20 ~20"]);
});

test("switches metric, and names filters and warnings", async ({ open, file }) => {
  const page = await open([file("calls.callgrind", CALLS), "--ignore", "nothing"]);
  assert.match(await page.innerText("header"), /ignore nothing[^]*Warning: .*nothing/);
  assert.equal((await textsOf(page, NAMES))[0], "lex");
  await page.selectOption("header select", "Dr");
  await settled(page);
  assert.equal((await textsOf(page, NAMES))[0], "mystery");
  assert.match(await page.innerText("#total"), /^~?100$/);
});

test("expands the tree, lists lost functions, and links leaves", async ({ open, file }) => {
  const page = await open([file("calls.callgrind", CALLS)]);
  const rows = () => textsOf(page, ".body > *");
  await click(page, "nav >> text=Source tree");
  assert.deepEqual(await rows(), [
    ...["src 80 80.0%", "lib 70 70.0%", "lex.c 45 45.0%", "lex 45 45.0%", "parse.c 25 25.0%"],
    ...["parse 25 25.0%", "app/main.c 10 10.0%", "(lost: no file) 20 20.0%", "mystery 20 20.0%"],
  ]);
  await click(page, ".branch >> text=app/main.c");
  await click(page, `${NAMES} >> text=main`);
  assert.equal(await page.innerText("aside h2"), "main");
  await click(page, ".branch >> text=src");
  assert.equal((await rows()).length, 3);
  await press(page, "ArrowRight");
  assert.equal((await rows()).length, 10);
  await search(page, "pars");
  assert.deepEqual(await textsOf(page, ".body .name"), ["src/lib/parse.c", "parse"]);
});

test("shows source only when asked, with the cost of each line", async ({ open, file }) => {
  const profile = file("calls.callgrind", CALLS);
  file("src/lib/parse.c", "void parse(void) {\n\tlex(); // </script><b>\n}\n");
  assert(!(await textsOf(await open([profile]), "nav a")).includes("Source"));
  const page = await open([profile, "--source", path.dirname(profile)]);
  await click(page, `${NAMES} >> text=parse`);
  await click(page, "text=Show the source");
  assert.deepEqual(await textsOf(page, ".body > *"), [
    "1 void parse(void) {",
    "25 25.0% 70 70.0% 2 lex(); // </script><b>",
    "45 45.0% lex lex.c 9 calls",
    "3 }",
  ]);
  assert.match(await page.innerText("footer"), /Not under the source directory: 2 files/);
});

test("selects a function in the call graph", async ({ open, file }) => {
  const page = await open([file("calls.callgrind", CALLS)], { fragment: "#view=graph" });
  await click(page, ".picture .node:has-text('parse')");
  assert.equal(await page.innerText("aside h2"), "parse");
  await search(page, "lex");
  assert.equal(await page.locator(".picture .node:not(.faded)").count(), 1);
});

test("is usable by keyboard", async ({ open, file }) => {
  const page = await open([file("calls.callgrind", CALLS)]);
  await press(page, "/", "Enter", "ArrowDown", "ArrowDown");
  assert.equal(await page.innerText("aside h2"), "parse");
  await page.focus(".callers a");
  await press(page, "Enter");
  assert.equal(await page.innerText(":focus"), "main");
});

test("fits a phone, and follows a dark theme", async ({ open }) => {
  const page = await open([SHOP], { viewport: { width: 375, height: 700 }, colorScheme: "dark" });
  const box = await page.locator(".head .self").boundingBox();
  assert(box.x + box.width <= 375);
  assert(!(await page.isVisible("aside")));
  await click(page, NAMES);
  assert(await page.isVisible("aside"));
  for (const tab of await page.locator("nav a").all()) {
    await tab.click();
    await settled(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  }
  const paper = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert(paper.match(/\d+/g).every((level) => level < 64));
});

/** What can be seen of the figures in a table: those that are cut, and how many are whole. */
function figuresInSight(page) {
  return page.evaluate(() => {
    const seen = { cut: [], whole: 0 };
    for (const cell of document.querySelectorAll(".body .name ~ *")) {
      const edge = Math.max(
        cell.parentElement.firstChild.getBoundingClientRect().right,
        cell.getBoundingClientRect().left,
      );
      for (const part of cell.childNodes) {
        const range = document.createRange();
        range.selectNode(part);
        const { left, right } = range.getBoundingClientRect();
        if (right > edge && (part.checkVisibility?.({ visibilityProperty: true }) ?? true)) {
          seen.cut.push(...(left < edge ? [part.textContent] : []));
          seen.whole += Number(left >= edge && right <= innerWidth);
        }
      }
    }
    return seen;
  });
}

test("on a phone, no figure loses its leading digits", async ({ open, file }) => {
  const [large, small] = [file("a.folded", "f 987654321098\ng 5\n"), file("b.folded", "g 7\n")];
  const cancelling = file("c.folded", "f 987654321098\ng -987654321090\n");
  for (const words of [[SHOP], ["diff", large, small], [cancelling]]) {
    const page = await open([...words, "--no-call-graph"], {
      viewport: { width: 375, height: 700 },
    });
    for (const left of [0, 30, 75, 130, 200, 280, 1000]) {
      await page.locator(".grid").evaluate((grid, to) => grid.scrollTo(to, 0), left);
      await settled(page);
      const { cut, whole } = await figuresInSight(page);
      assert.deepEqual(cut, [], `${words} at ${left}`);
      assert(whole > 0 || left > 0);
    }
  }
});

test("shows the top functions without JavaScript", async ({ open, file }) => {
  const page = await open([file("calls.callgrind", CALLS)], { javaScriptEnabled: false });
  assert.equal((await textsOf(page, "tr"))[2], "25 25.0% 70 70.0% 2 parse src/lib/parse.c");
});

test("makes the best of a fragment that means nothing", async ({ open }) => {
  const fragment = "#view=x&fn=99999&zoom=-1&sort=__proto__&metric=%&file=7";
  const page = await open([SHOP, "--no-call-graph"], { fragment });
  assert.equal(await page.innerText("aside h2"), rowsOf("top", SHOP)[0].name);
});
