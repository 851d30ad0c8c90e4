// Single calls, levels and waiting.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { gunzipSync } = require("node:zlib");
const {
  click,
  colourAt,
  drag,
  profkit,
  rowsOf,
  rowsOfCommand,
  press,
  suite,
  textOf,
  textsOf,
  tooltipAt,
} = require("./driver");
const { span, withFiles } = require("./profiles");

const test = suite();
const QUICK = "--no-call-graph";
const CALLS = { fragment: "#view=calls" };

const request = (ph, ts) => ({ ph, name: "request", cat: "http", id: 1, pid: 1, tid: 1, ts });

/** One second: `main` calls `check` twice, back to back, and a request is open for most of it. */
const TWICE = JSON.stringify([
  span("main", 1, 0, 1000000),
  { ...span("check", 1, 0, 300000), args: { path: "<b>secret.ts" } },
  { ...span("check", 1, 300000, 700000), args: { path: "big.ts" } },
  ...[request("b", 100000), request("e", 900000)],
]);

/** The exact figures of each row that is drawn. */
const figuresOf = (page, grid) =>
  page.$$eval(`[aria-label="${grid}"] .body > *`, (rows) =>
    rows.map((row) => [
      row.querySelector("a").textContent,
      ...[...row.querySelectorAll("data")].map(({ value }) => Number(value)),
    ]),
  );

test.eachInput("jumps to a call in the flame chart", async ({ open, file, use, input }) => {
  const page = await open([file("a.json", TWICE), QUICK, "--with-arguments"], CALLS);
  assert.deepEqual(await textsOf(page, ".slowest .body .name"), [
    "main",
    "request",
    "check",
    "check",
  ]);
  assert.equal((await textsOf(page, ".body .arguments"))[3], "path=<b>secret.ts");
  if (input === "keyboard") {
    await page.focus(".slowest .grid");
    await press(page, "Home", "ArrowDown", "ArrowDown", "Enter");
  } else {
    await use(page, ".slowest .body a >> nth=2");
  }
  assert.match(page.url(), /window=300000000\.\.1000000000/);
  assert.equal(await textOf(page, ".readout dl"), "From 300 ms For 700 ms With path=big.ts");
});

test("draws two calls back to back as two", async ({ open, file }) => {
  const page = await open([file("a.json", TWICE), QUICK], { fragment: "#view=chart" });
  assert.match(await tooltipAt(page, 2, 0.1), /^check From 0 For 300 ms/);
  assert.match(await tooltipAt(page, 2, 0.5), /^check From 300 ms For 700 ms/);
  assert.match(await tooltipAt(page, 1, 0.5), /^main From 0 For 1.00 s/);
});

test("opens on the calls if they are all async, and draws the chosen one", async ({
  open,
  file,
}) => {
  const page = await open([
    file("a.json", JSON.stringify([request("b", 0), request("e", 9)])),
    QUICK,
  ]);
  await click(page, ".slowest .body a");
  assert.equal((await colourAt(page, 1, 0.5))[3], 255);
});

test("holds no arguments unless it is asked to", async ({ open, file }) => {
  const path = file("a.json", TWICE);
  const page = await open([path, QUICK], CALLS);
  assert.match(await textOf(page, ".slowest footer"), /--with-arguments/);
  const unpacked = (...flags) =>
    [...profkit("html", path, QUICK, ...flags).matchAll(/class="blob" id="\w+">([^<]*)/g)]
      .map(([, text]) => gunzipSync(Buffer.from(text, "base64")))
      .join();
  assert(!unpacked().includes("secret") && unpacked("--with-arguments").includes("secret"));
  for (const report of ["html", "flame", "speedscope", "folded", "callgrind"]) {
    assert(!profkit(report, path).includes("secret"));
  }
});

test("gives the command's latency and slowest calls under filters", async ({ open, file }) => {
  let seed = 27;
  const random = (most) => 1 + ((seed = (seed * 48271) % 2147483647) % most);
  const events = Array.from({ length: 200 }, (_, i) => {
    const [tid, length] = [random(2), 1000 * random(400) + i];
    return [
      span(`f${random(3)}`, tid, i * 1e6, 500000 + length),
      span(`f${1 + random(3)}`, tid, i * 1e6 + 5, length),
    ];
  });
  const path = file("a.json", JSON.stringify(events.flat()));
  for (const filters of [
    [],
    [["focus", "f4"]],
    [
      ["hide", "f2"],
      ["where-label", "thread=1"],
    ],
    [
      ["between", "20.1s..90.2s"],
      ["prune", "f3"],
    ],
    [
      ["from", "f2"],
      ["ignore", "f4"],
    ],
    [["fold-recursion", ""]],
  ]) {
    const flags = filters.flatMap(([name, argument]) => [`--${name}`, argument]).filter(Boolean);
    const fragment = `#view=calls&${new URLSearchParams(filters)}`;
    const page = await open([path, QUICK], { fragment });
    assert.deepEqual(
      await figuresOf(page, "Latency"),
      rowsOf("latency", path, ...flags).map((r) => [r.name, r.total, r.p50, r.p90, r.p99, r.max]),
    );
    assert.deepEqual(
      (await figuresOf(page, "Slowest calls")).slice(0, 5),
      rowsOf("slowest", path, ...flags)
        .slice(0, 5)
        .map((row) => [row.name, row.duration, row.from]),
    );
  }
});

test("has the latency of all calls, though it holds only the longest", async ({ open, file }) => {
  const events = Array.from({ length: 60000 }, (_, i) => span("f", 1, i * 60000, i + 1));
  const page = await open([file("a.json", JSON.stringify(events)), QUICK], CALLS);
  assert.deepEqual((await figuresOf(page, "Latency"))[0].slice(2), [3e7, 54e6, 594e5, 6e7]);
  assert.match(await textOf(page, ".slowest footer"), /the longest 50,000 of 60,000/);
});

test("says how long the run took and how much is waiting", async ({ open, file }) => {
  const path = file(
    "a.cpuprofile",
    withFiles({ "work@a.js": 25, "(idle)@": 75 }).replace('"url":"","lineNumber":0', '"url":""'),
  );
  assert.equal(await textOf(await open([path, QUICK]), "#time"), ", over 25.0 ms, 75.0% waiting");
  const page = await open([path, QUICK], { fragment: "#between=..10ms" });
  assert.equal(await textOf(page, "#time"), ", over 10.0 ms");
});

/** Over 100 ms, `cache` gains 10 bytes in each; `parse` holds 500 from 10 ms to 50 ms. */
const HEAP = `
  local builder = require("profkit").builder {
    metrics = { { name = "peak", unit = "bytes" }, { name = "live", unit = "bytes", level = true } },
  }
  local function change(name, bytes, ms)
    builder:samples { node = builder:node(nil, name), cost = { [2] = bytes }, time = ms, unit = "ms" }
  end
  for ms = 0, 100 do change("cache", 10, ms) end
  change("parse", 500, 10)
  change("parse", -500, 50)
  builder:samples { node = builder:node(nil, "cache"), cost = 1010 }
  assert(builder:finish():write(...))`;

test("draws a level by function, and a range gives what grew", async ({ open, file }) => {
  const path = file("heap.profkit", "");
  const lua = `${process.env.PROFKIT_BUILD ?? "build"}/lua`;
  execFileSync(lua, [file("heap.lua", HEAP), path]);
  const page = await open([path, QUICK]);
  assert.deepEqual(await textsOf(page, ".lane"), ["parse 0", "cache 1,010 B"]);
  const heights = await page.locator(".tracks canvas").evaluate((canvas) =>
    [0.305, 0.605].map((share) => {
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(canvas.width * share, 0, 1, canvas.height);
      return data.filter((value, i) => i % 4 === 3 && value > 127).length / canvas.height;
    }),
  );
  assert.deepEqual(
    heights.map((height) => Math.round(height * 10)),
    [8, 6],
  );
  const { x, y, width } = await page.locator(".tracks").boundingBox();
  await drag(page, "mouse", [
    [x + 0.305 * width, y + 30],
    [x + 0.705 * width, y + 30],
  ]);
  assert.match(page.url(), /metric=live/);
  assert.match(await textOf(page, "#time"), /the growth in this range/);
  assert.deepEqual(await textsOf(page, ".lane"), ["parse -500 B", "cache +400 B"]);
  await click(page, ".copy");
  const rows = rowsOfCommand(await textOf(page, "code"));
  assert.deepEqual(
    rows.map(({ self }) => self),
    [400, -500],
  );
});
