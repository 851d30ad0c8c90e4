// Prints, as JSON, how many seconds the page that is named takes to open, sort, search and zoom.

const { pathToFileURL } = require("node:url");
const { framePoint, launch, settled } = require("../browser/driver");

const RUNS = Number(process.env.RUNS ?? 5);

/** From an action's first event in the page until the frame that shows its result is painted. */
async function timed(page, event, action) {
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

async function selectRange(page) {
  const { x, y, width } = await page.locator(".tracks").boundingBox();
  await page.mouse.move(x + 0.1 * width, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 0.9 * width, y + 5);
  return timed(page, "pointerup", () => page.mouse.up());
}

async function once(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  await page.goto(url);
  await page.waitForSelector("main.live");
  await settled(page);
  const click = (selector) => timed(page, "click", () => page.click(selector));
  const times = {
    open: await page.evaluate(() => performance.now()),
    filter: await click(".actions >> text=Hide"),
    "remove the filter": await click(".chip a"),
    ...((await page.isVisible(".tracks")) && { range: await selectRange(page) }),
    "sort by total": await click(".head .total a"),
    "sort by name": await click(".head .name a"),
    "open the flame graph": await click("nav >> text=Flame graph"),
  };
  const point = await framePoint(page, 2, 0.01);
  times.zoom = await timed(page, "click", () => page.mouse.click(...point));
  times["reset the zoom"] = await click("text=Reset zoom");
  times.search = await timed(page, "input", () => page.fill("input[type=search]", "socket"));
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
  const medians = Object.keys(runs[0]).map((action) => ({
    action,
    seconds: runs.map((run) => run[action]).sort((a, b) => a - b)[RUNS >> 1] / 1000,
  }));
  console.log(JSON.stringify(medians));
}

main();
