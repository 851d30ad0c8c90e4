// The page of a comparison: its heading, its detail and its filters.

const assert = require("node:assert/strict");
const { click, profkit, rowsOfCommand, suite, textOf, textsOf } = require("./driver");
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
  assert.match(await textOf(page, "#verdict"), /^slower \(noise ±/);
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

/** The command's heading, and its table as a list of cells by the column's title. */
function printed(words) {
  const lines = profkit(...words, "--as", "markdown", "--limit", "0").split("\n");
  const [titles, , ...rows] = lines
    .filter((line) => line.startsWith("|"))
    .map((line) => line.split("|").slice(1, -1))
    .map((cells) => cells.map((cell) => cell.trim().replace(/[`\\]/g, "")));
  const named = (cells) => Object.fromEntries(titles.map((title, i) => [title, cells[i]]));
  return { heading: lines[0], rows: rows.map(named) };
}

function shown(page) {
  return page.evaluate(() => {
    const textsIn = (row) =>
      [...row.children].map((cell) => (cell.querySelector("a") ?? cell).textContent);
    const titles = textsIn(document.querySelector(".head")).map((title) => title.toLowerCase());
    const named = (cells) => Object.fromEntries(titles.map((title, i) => [title, cells[i]]));
    return [...document.querySelectorAll(".body > *")].map(textsIn).map(named);
  });
}

/** Noisy runs of one program, in which functions grow, shrink, come, go and are renamed. */
const WORK = {
  base: { rises: 4000, falls: 6000, steady: 9000, goes: 1500, before: 3000, tiny: 3 },
  new: { rises: 7000, falls: 3500, steady: 9000, comes: 2500, after: 3000, tiny: 4 },
};
const jitter = (cost, run, i) => Math.round(cost * (1 + 0.04 * Math.sin(7 * run + 3 * i + cost)));
const FORMATS = {
  samples: (costs) => costs.map(([name, cost]) => `main;${name} ${cost}\n`).join(""),
  time: (costs) => FORMATS.speedscope(costs, "milliseconds"),
  memory: (costs) => FORMATS.speedscope(costs, "bytes"),
  speedscope: (costs, unit) =>
    JSON.stringify({
      $schema: "https://www.speedscope.app/file-format-schema.json",
      shared: { frames: [...costs, ["main"]].map(([name]) => ({ name })) },
      profiles: [
        {
          ...{ type: "sampled", name: "run", unit, startValue: 0, endValue: 1 },
          samples: costs.map((_, i) => [costs.length, i]),
          weights: costs.map(([, cost]) => cost),
        },
      ],
    }),
  calls: (costs) =>
    "events: Ir\nfn=main\n" +
    costs.map(([name, cost]) => `cfn=${name}\ncalls=${(cost >> 10) + 1} 1\n1 ${cost}\n`).join("") +
    costs.map(([name, cost]) => `fn=${name}\n1 ${cost}\n`).join(""),
  flat: (costs) => `events: Ir\n${costs.map(([name, cost]) => `fn=${name}\n1 ${cost}\n`).join("")}`,
};

for (const [format, runs, ...flags] of [
  ["samples", 1],
  ["samples", 4, "--normalize"],
  ["time", 5],
  ["memory", 3],
  ["calls", 1],
  ["calls", 3, "--hide", "steady"],
  ["flat", 2],
]) {
  test(`every cell is the command's: ${[format, runs, ...flags].join(" ")}`, async ({
    open,
    file,
  }) => {
    const sides = Object.entries(WORK).flatMap(([side, work]) => [
      `--${side}`,
      ...Array.from({ length: runs }, (_, run) => {
        const costs = Object.entries(work).map(([name, cost], i) => [name, jitter(cost, run, i)]);
        return file(`${side}${run}`, FORMATS[format](costs));
      }),
    ]);
    const words = ["diff", ...sides, ...flags];
    const [page, { heading, rows }] = [await open([...words, QUICK]), printed(words)];
    const filled = (row) => Object.fromEntries(Object.entries(row).filter(([, cell]) => cell));
    // The page has a function's old name in its detail.
    const expected = rows.map((row) => ({
      ...row,
      function: row.function.replace(/ \(was .*/, ""),
    }));
    assert(rows.length >= 7);
    assert.deepEqual((await shown(page)).map(filled), expected.map(filled));
    if (!flags.includes("--normalize")) {
      const [, totals, noise = "", share, word] = /: (.*?)(?: (±[^(]*))? (\(.*\)), (.*)/.exec(
        heading,
      );
      assert.equal(
        (await textOf(page, "#total")).replace("~", ""),
        `${totals} ${share}`.replace("~", ""),
      );
      const verdict = await textOf(page, "#verdict");
      assert(verdict.startsWith(word) && verdict.includes(noise), `${verdict} / ${heading}`);
    }
  });
}

test("a filter that a flat side cannot take is applied to neither", async ({ open, file }) => {
  const base = file("a.callgrind", "events: Ir\nfn=f\n1 5\nfn=g\n1 5\n");
  const now = file("b.callgrind", "events: Ir\nfn=f\n1 5\ncfn=g\ncalls=1 1\n1 5\nfn=g\n1 5\n");
  const page = await open(["diff", base, now, QUICK], { fragment: "#ignore=g" });
  assert.equal(await textOf(page, "#total"), "10 → 10, 0 (0.0%)");
  assert.match(await textOf(page, ".chip.broken"), /flat/);
});
