// Prints, as JSON, how long the page that is named takes to open and to answer: in seconds, and in
// CPU seconds of its main thread, which other work on the machine disturbs less.

const { pathToFileURL } = require("node:url");
const { framePoint, launch, settled } = require("../browser/driver");

const RUNS = Number(process.env.RUNS ?? 5);

/** From an action's first event in the page until the frame that shows its result is painted. */
async function milliseconds(page, event, action) {
  await page.evaluate((type) => {
    window.taken = new Promise((done) => {
      const start = ({ timeStamp }) =>
        addEventListener(
          "hashchange",
          () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp))),
          { once: true },
        );
      addEventListener(type, start, { once: true, capture: true });
    });
  }, event);
  await action();
  return page.evaluate(() => window.taken);
}

async function cpuClock(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return metrics.find(({ name }) => name === "ThreadTime").value;
  };
}

async function once(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  const cpu = await cpuClock(page);
  await page.goto(url);
  await page.waitForSelector("main.live");
  await settled(page);
  const open = await page.evaluate(() => performance.now());
  const times = [{ action: "open", seconds: open / 1000, cpu: await cpu() }];

  async function time(action, event, perform) {
    const before = await cpu();
    const seconds = (await milliseconds(page, event, perform)) / 1000;
    times.push({ action, seconds, cpu: (await cpu()) - before });
  }
  async function click(action, selector) {
    await page.hover(selector);
    await time(action, "click", () => page.mouse.down().then(() => page.mouse.up()));
  }
  async function selectRange(action, from) {
    const { x, y, width } = await page.locator(".tracks").boundingBox();
    await page.mouse.move(x + from * width, y + 5);
    await page.mouse.down();
    await page.mouse.move(x + 0.95 * width, y + 5);
    await time(action, "pointerup", () => page.mouse.up());
  }

  await click("filter", ".actions >> text=Hide");
  await click("remove the filter", ".chip a");
  await click("sort by total", ".head .total a");
  await click("sort by name", ".head .name a");
  const hasTime = await page.isVisible(".tracks");
  if (hasTime) {
    await selectRange("range", 0.05);
    await click("open the flame chart", "nav >> text=Flame chart");
    await selectRange("range, in the flame chart", 0.1);
  }
  await click("open the flame graph", "nav >> text=Flame graph");
  if (hasTime) {
    await selectRange("range, in the flame graph", 0.15);
    await page.click(".chip a");
  }
  const point = await framePoint(page, 2, 0.01);
  await time("zoom", "click", () => page.mouse.click(...point));
  await click("reset the zoom", "text=Reset zoom");
  await page.mouse.click(...point, { button: "right" });
  await click("filter, in the flame graph", ".menu >> text=Hide");
  await time("search", "input", () => page.fill("input[type=search]", "socket"));
  await page.close();
  return times;
}

async function main() {
  const browser = await launch();
  const runs = [];
  while (runs.length < RUNS) {
    runs.push(await once(browser, pathToFileURL(process.argv[2]).href));
  }
  await browser.close();
  const medians = runs[0].map(({ action }, i) => {
    const median = (key) => runs.map((run) => run[i][key]).sort((a, b) => a - b)[RUNS >> 1];
    return { action, seconds: median("seconds"), cpu: median("cpu") };
  });
  console.log(JSON.stringify(medians));
}

main();
