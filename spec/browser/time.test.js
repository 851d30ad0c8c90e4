// The strip of activity, and the flame chart.

const assert = require("node:assert/strict");
const {
  click,
  colourAt,
  drag,
  framePoint,
  press,
  rowsOfCommand,
  search,
  settled,
  suite,
  textOf,
  textsOf,
  tooltipAt,
} = require("./driver");
const { TRACE, span, withFiles } = require("./profiles");

const test = suite();
const QUICK = "--no-call-graph";

/** A figure in ms, from a pointer, is right to within a few pixels. */
function assertNear(got, expected) {
  assert(Math.abs(got - expected) <= 12, `${got} is not near ${expected}`);
}

/** The part of the chart on show, in ms, once the URL has followed a move. */
async function windowAfter(page, move) {
  const before = page.url();
  await move();
  await page.waitForURL((url) => url.href !== before);
  const [, from = 0, to = 1e9] = /window=(\d+)\.\.(\d+)/.exec(page.url()) ?? [];
  return [from / 1e6, to / 1e6];
}

test.eachInput("selects a range in the strip", async ({ open, file, use, input }) => {
  const page = await open([file("a.json", TRACE), QUICK]);
  assert.deepEqual(await textsOf(page, ".lane span"), ["ui", "io"]);
  if (input === "keyboard") {
    await page.focus(".tracks");
    await press(page, "End", ...Array(10).fill("Shift+ArrowLeft"), "Enter");
  } else {
    const { x, y, width } = await page.locator(".tracks").boundingBox();
    await drag(page, input, [
      [x + 0.8 * width, y + 5],
      [x + width + 5, y + 5],
    ]);
  }
  assert.deepEqual(await textsOf(page, ".body .name a"), ["draw"]);
  const shown = Number(await page.getAttribute(".body .self data", "value"));
  assertNear(shown / 1e6, 200);
  assert.deepEqual(await page.locator(".lane small").allTextContents(), ["100.0%", "0.0%"]);
  await use(page, ".copy");
  assert.equal(rowsOfCommand(await textOf(page, "code"))[0].self, shown);
  await press(page, "Escape");
  await use(page, ".lane >> text=io >> ..");
  assert.equal(await textOf(page, "#total"), "0, 0.0% of 1.25 s");
  await use(page, ".chip a");
  assert.equal(await textOf(page, "#total"), "250 ms, 20.0% of 1.25 s");
});

test.eachInput("keeps a phase", async ({ open, use }) => {
  const page = await open(["examples/profiles/pool.perf.gz", QUICK]);
  assert.deepEqual(await textsOf(page, ".phases a"), ["read_records", "write_report"]);
  await use(page, ".phases >> text=read_records");
  assert.match(await textOf(page, ".chip"), /^between /);
  const names = await textsOf(page, ".body .name a");
  const total = (name) => page.getAttribute(`.body > :has-text("${name}") .total data`, "value");
  assert(
    !names.includes("write_report") ||
      (await total("write_report")) < (await total("read_records")) / 10,
  );
});

test("draws each thread's activity when it happened", async ({ open, file }) => {
  const page = await open([file("a.json", TRACE), QUICK]);
  const painted = await page.locator(".tracks canvas").evaluate((canvas) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", {
      willReadFrequently: true,
    });
    copy.drawImage(canvas, 0, 0);
    const isPainted = (x, y) =>
      copy.getImageData(canvas.width * x, canvas.height * y, 1, 1).data[3] > 0;
    return [0.3, 0.8].map((y) => [0.1, 0.4, 0.9].map((x) => isPainted(x, y)));
  });
  assert.deepEqual(painted, [
    [true, true, true],
    [true, false, false],
  ]);
});

test.eachInput("the chart zooms, pans and keeps a range", async ({ open, file, use, input }) => {
  const page = await open([file("a.json", TRACE), QUICK]);
  await use(page, "nav >> text=Flame chart");
  const at = (across) => framePoint(page, 2, across);
  const [zoom, pan] = {
    mouse: [
      async () => {
        await page.mouse.move(...(await at(0.5)));
        await page.keyboard.down("Control");
        await page.mouse.wheel(0, -100);
        await page.keyboard.up("Control");
      },
      async () => drag(page, input, [await at(0.65), await at(0.5)]),
    ],
    touch: [
      async () => drag(page, input, [await at(0.3), await at(0.1)], [await at(0.7), await at(0.9)]),
      async () => drag(page, input, [await at(0.65), await at(0.5)]),
    ],
    keyboard: [() => page.press(".chart", "+"), () => press(page, "ArrowRight")],
  }[input];
  const [from, to] = await windowAfter(page, zoom);
  assertNear(to - from, 500);
  assertNear(from, 250);
  const [later] = await windowAfter(page, pan);
  assertNear(later - from, 75);
  await use(page, "text=Keep this range");
  assertNear(parseFloat(await textOf(page, "#total")), 500);
  assert.match(await textOf(page, ".chip"), /^between 3\d\d\S*ms\.\.8\d\d\S*ms/);
});

test("the chart has stacks in order, to point at, tap and search", async ({ open, file }) => {
  const page = await open([file("a.json", TRACE), QUICK], {
    fragment: "#view=chart",
    hasTouch: true,
  });
  assert.equal(await tooltipAt(page, 2, 0.25), "load From 0 For 500 ms Cost 500 ms (40.0%)");
  await page.touchscreen.tap(...(await framePoint(page, 2, 0.75)));
  await settled(page);
  assert.match(await textOf(page, ".readout"), /draw From 500 ms For 500 ms/);
  await search(page, "read");
  await press(page, "Enter");
  assert.equal(await textOf(page, "output"), "Matched: 250 ms (20.0%) · 1 of 1");
  assert.match(await textOf(page, ".readout"), /read From 0 For 250 ms/);
  await click(page, ".readout button");
  await click(page, ".menu >> text=Focus");
  assert.equal(await textOf(page, "#total"), "250 ms, 20.0% of 1.25 s");
});

test("a sample that came late leaves no hole in the chart", async ({ open, file }) => {
  const profile = withFiles({
    "a@a.js": 1,
    "b@a.js": 1,
    "c@a.js": 1,
    "slow@a.js": 96,
    "d@a.js": 1,
  });
  const page = await open([file("a.cpuprofile", profile), QUICK], { fragment: "#view=chart" });
  assert.equal((await colourAt(page, 1, 0.77))[3], 255);
  assert.match(await tooltipAt(page, 1, 0.77), /^slow .*For 96\.0 ms/);
});

test("threads of one name get a lane each", async ({ open, file }) => {
  const sample = (tid, ms) =>
    `app ${tid} 1.00${ms}000: 1000000 cpu-clock:\n\t1 f${tid} (/bin/app)\n\n`;
  const page = await open([file("a.perf", sample(7, 1) + sample(8, 2) + sample(8, 3)), QUICK]);
  assert.deepEqual(await textsOf(page, ".lane"), ["thread 8 66.7%", "thread 7 33.3%"]);
  await click(page, ".lane >> text=thread 7");
  assert.deepEqual(await textsOf(page, ".body .name a"), ["f7"]);
});

test("a range clips the calls that cross its edges", async ({ open, file }) => {
  const fragment = "#view=chart&between=450ms..600ms";
  const page = await open([file("a.json", TRACE), QUICK], { fragment });
  assert.equal(await tooltipAt(page, 1, 0.1), "load From 450 ms For 50.0 ms Cost 50.0 ms (33.3%)");
  assert.equal(await tooltipAt(page, 1, 0.9), "draw From 500 ms For 100 ms Cost 100 ms (66.7%)");
});

/** Samples of 1 ms, at times that no round figure gives. */
const UNEVEN = ["1.000000", "2.000777", "3.001888", "4.002999"]
  .map((time, i) => `app 7 ${time}: 1000000 cpu-clock:\n\t1 f${i} (/bin/app)\n\n`)
  .join("");

async function keptBy(page) {
  await click(page, "text=Keep this range");
  await click(page, "nav >> text=Functions");
  return [...(await textsOf(page, ".body .name a")), await textOf(page, "#total")];
}

test("keeps just the call that fills the chart", async ({ open, file }) => {
  for (const [i, across] of [0.1, 0.4, 0.6, 0.9].entries()) {
    const page = await open([file("a.perf", UNEVEN), QUICK], { fragment: "#view=chart" });
    await page.mouse.dblclick(...(await framePoint(page, 1, across)));
    assert.deepEqual(await keptBy(page), [`f${i}`, "1.00 ms, 25.0% of 4.00 ms"]);
  }
  const brief = [span("a", 1, 0, 0.03), span("b", 1, 0.03, 0.04), span("c", 1, 0.07, 0.13)];
  const trace = file("a.json", JSON.stringify(brief));
  const page = await open([trace, QUICK], { fragment: "#view=chart" });
  await page.mouse.dblclick(...(await framePoint(page, 1, 0.25)));
  assert.deepEqual(await keptBy(page), ["b", "40 ns, 20.0% of 200 ns"]);
});

test("keeps a sample when the chart shows only its tail", async ({ open, file }) => {
  const fragment = "#view=chart&window=1300000000..1400000000";
  const page = await open([file("a.perf", UNEVEN), QUICK], { fragment });
  assert.deepEqual(await keptBy(page), ["f1", "1.00 ms, 25.0% of 4.00 ms"]);
});

test("each metric has its own phases", async ({ open, file }) => {
  const sample = (i, event, name) =>
    `app 7 ${(1 + i / 1000).toFixed(6)}: 1000 ${event}:\n\t1 ${name} (/bin/app)\n\n`;
  const samples = Array.from({ length: 2000 }, (_, i) => [
    sample(i, "cycles", i < 500 ? "load" : "draw"),
    sample(i, "page-faults", i < 1500 ? "grow" : "touch"),
  ]);
  const page = await open([file("a.perf", samples.flat().join("")), QUICK]);
  assert.deepEqual(await textsOf(page, ".phases a"), ["load", "draw"]);
  await page.selectOption("header select", "page-faults");
  await settled(page);
  assert.deepEqual(await textsOf(page, ".phases a"), ["grow", "touch"]);
  await click(page, ".phases >> text=touch");
  assert.match(await textOf(page, ".chip"), /^between 1\.(49|5)\d*s\.\. /);
});
