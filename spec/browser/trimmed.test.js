// A page that has no room for every stack. The right figures are summed here from the stacks.

const assert = require("node:assert/strict");
const { settled, shell, suite, textOf, textsOf, tooltipAt } = require("./driver");

const test = suite();

/**
 * Writes the page, and prints what some filters must leave. A third of the cost is in stacks too
 * light to keep. Each stack ends in one of four leaves, and is called three times.
 */
const WRITER = `
local pk = require "profkit"
local builder = pk.builder { metrics = { { name = "cost", unit = "count" } }, counted = true }
local frames, sums = {}, {}
for i = 1, 3000 do
  frames[i] = builder:fn { name = "f" .. i }
end
local function add(name, applies, amount)
  sums[name] = (sums[name] or 0) + (applies and amount or 0)
end
math.randomseed(1)
for i = 1, 400000 do
  local stack, leaf, thread = { frames[5] }, math.random(4), i % 4 == 0 and "io" or "ui"
  local cost, has_f77 = i % 1000 == 0 and 2000000 or math.random(2000), false
  for depth = 2, 5 do
    local id = math.random(6, 3000)
    stack[depth], has_f77 = frames[id], has_f77 or id == 77
  end
  stack[6] = frames[leaf]
  builder:stack(stack, cost, { calls = 3, labels = { thread = thread } })
  add("all", true, cost)
  add("f" .. leaf, true, cost)
  add("f77", has_f77, cost)
  add("calls", leaf == 1, 3)
  add("io", thread == "io", cost)
  add("f1 in io", thread == "io" and leaf == 1, cost)
end
local page = table.remove(arg)
assert(builder:finish():write(page, { no_call_graph = true }))
assert(io.open("sums.json", "w")):write(pk.json.encode(sums)):close()
`;

test("filters give the exact total where it is known, and else a close estimate", async ({
  open,
  file,
}) => {
  file("writer.lua", WRITER);
  const page = await open('"$(dirname "$(command -v profkit)")/lua" writer.lua');
  const sums = JSON.parse(shell("cat sums.json"));
  assert(Number(shell("cat *.html | wc -c")) < 5e6);
  /** The total as it is written, and the self cost and calls of f1. */
  async function under(filters) {
    await page.evaluate((hash) => (location.hash = hash), `${filters}&q=/^f1$/`);
    await settled(page);
    const [[self], [calls]] = [
      await textsOf(page, ".body .self data"),
      await textsOf(page, ".body .calls"),
    ];
    return { total: (await textOf(page, "#total")).split(", ")[0], self, calls };
  }
  const exactly = (sum) => sum.toLocaleString("en");
  function assertNear(text, sum) {
    assert.match(text, /^~/);
    assert(Math.abs(text.replace(/[~,]/g, "") / sum - 1) < 0.03, `${text} is not near ${sum}`);
  }
  assert.deepEqual(await under(""), {
    total: exactly(sums.all),
    self: exactly(sums.f1),
    calls: exactly(sums.calls),
  });
  for (const [filters, total, self] of [
    ["focus==f1", sums.f1, sums.f1],
    ["from==f1&fold-recursion=", sums.f1, sums.f1],
    ["ignore==f2", sums.all - sums.f2, sums.f1],
    ["hide==f2", sums.all, sums.f1],
    ["where-label=thread=io", sums.io, sums["f1 in io"]],
  ]) {
    const shown = await under(filters);
    assert.equal(shown.total, exactly(total), filters);
    assertNear(shown.self, self);
  }
  assert.equal((await under("focus==f77")).total, exactly(sums.f77));
  assertNear((await under("focus==f1")).calls, sums.calls);
  assertNear((await under("focus==f1 || =f2")).total, sums.f1 + sums.f2);
  assertNear((await under("where-label=thread=io&focus==f1")).total, sums["f1 in io"]);
  assert.match(await textOf(page, ".caveat"), /estimated from a random subset/);
  await under("view=flame&inverted=1");
  assertNear(/^Matched: (\S+)/.exec(await textOf(page, "output"))[1], sums.f1);
  const [, leaf, total] = /^(\S+) Total (\S+)/.exec(await tooltipAt(page, 1, 0.01));
  assertNear(total, sums[leaf]);
});
