// The page of a comparison: its heading, its detail and its filters.

const assert = require("node:assert/strict");
const { click, rowsOfCommand, suite, textOf, textsOf } = require("./driver");
const { TRACE } = require("./profiles");

const test = suite();
const QUICK = "--no-call-graph";

/** Each row's name and change, in the page and from its command. */
async function changes(page) {
  const names = await textsOf(page, ".body .name a");
  const values = await page
    .locator(".body .change data")
    .evaluateAll((all) => all.map((it) => it.value));
  await click(page, ".copy");
  const rows = rowsOfCommand(await textOf(page, "code"));
  return [names.map((name, i) => [name, values[i]]), rows.map((row) => [row.name, row.change])].map(
    (list) =>
      Object.fromEntries(
        list.map(([name, value]) => [name, Math.round(value)]).filter(([, value]) => value),
      ),
  );
}

test("a comparison describes a vanished function as it was", async ({ open, file }) => {
  const base = file("a.folded", "main;old;deep 3000\nmain;steady 1000\n");
  const page = await open(["diff", base, file("b.folded", "main;steady 1000\n"), QUICK]);
  await click(page, ".body a >> text=deep");
  assert.deepEqual(await textsOf(page, ".callers tbody tr"), ["old 3,000 3,000"]);
  assert.match(await textOf(page, "aside"), /these figures are the base's/);
});

test("a comparison's heading has the verdict, and its filters apply to both sides", async ({
  open,
  file,
}) => {
  const base = file("a.folded", "main;hot 2000\nmain;steady 1000\n");
  const words = ["diff", base, file("b.folded", "main;hot 6000\nmain;steady 1000\n"), QUICK];
  const page = await open(words);
  const [, low, high] = /^slower, by \+(\S+) to \+(\S+)$/.exec(await textOf(page, "#verdict"));
  const [from, to] = [low, high].map((end) => Number(end.replace(",", "")));
  assert(from < 4000 && 4000 < to);
  await click(page, ".actions >> text=Ignore");
  assert.equal(await textOf(page, "#total"), "1,000 → 1,000, 0 (0.0%)");
  assert.equal(await textOf(page, "#verdict"), "not judged under filters");
  const scaled = await open([...words, "--normalize"]);
  assert.match(await textOf(scaled, "#total"), /^(\S+) → \1, 0 \(0\.0%\)$/);
  assert.equal(await textOf(scaled, "#verdict"), "scaled to equal totals");
});

test("with --normalize, what the filters leave is scaled again", async ({ open, file }) => {
  const base = file("a.folded", "x 3000\ny 3000\nz 1000\n");
  const words = ["diff", base, file("b.folded", "x 7000\ny 14000\nz 9000\n"), "--normalize", QUICK];
  const page = await open(words, { fragment: "#ignore=z" });
  assert.equal(await textOf(page, "#total"), "6,000 → 6,000, 0 (0.0%)");
  assert.deepEqual(await changes(page), Array(2).fill({ x: -1000, y: 1000 }));
});

test("names each side's own filters, and has them in its command", async ({ open, file }) => {
  const ranges = ["--base-between", "..750ms", "--new-between", "250ms.."];
  const page = await open(["diff", file("a.json", TRACE), ...ranges, QUICK], {
    fragment: "#ignore=read",
  });
  assert.deepEqual(await textsOf(page, "header .filter"), [
    "base: between ..750ms",
    "new: between 250ms..",
  ]);
  assert.deepEqual(await changes(page), Array(2).fill({ load: -2.5e8, draw: 2.5e8 }));
});

test("a filter on a renamed function has both its names", async ({ open, file }) => {
  const calls = (name, rest) => `main;${name};hash 3000\nmain;${name} 2000\nmain;rest ${rest}\n`;
  const sides = [file("a.folded", calls("before", 1000)), file("b.folded", calls("after", 1500))];
  const page = await open(["diff", ...sides, QUICK]);
  await click(page, ".body > :has(.is-renamed) a");
  await click(page, ".actions >> text=Ignore");
  assert.equal(await textOf(page, ".chip"), "ignore after ×");
  assert.deepEqual(await changes(page), Array(2).fill({ rest: 500 }));
});
