// Lua and the scripts must write the same names and numbers.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { test: plainTest } = require("node:test");
const { suite } = require("./driver.js");

const test = suite();

const FORMAT_IN_LUA = `
local units = require("profkit").units
for line in io.lines() do
  local value = tonumber(line)
  print(units.count(value), units.percent(value, 800), units.format(value, "ns"),
    units.format(value, "ms"), units.format(value, "bytes"), units.format(value, "count"))
end`;

plainTest("numbers are written as in Lua", async () => {
  const source = fs.readFileSync("lua/profkit/reports/html/scripts/units.js", "base64");
  const { cost, count, percent } = await import(`data:text/javascript;base64,${source}`);
  const values = [0, 1023, 1024, 1023.6, 2 ** 20, 2 ** 40, 2 ** 53 - 1, 0.0625, 0.3125, 100.5];
  for (let power = -9; power <= 13; power++) {
    for (const digits of [1, 1.125, 1.2345, 1.375, 2.5, 9.994, 9.995, 9.9951, 9.9996]) {
      values.push(Number(`${digits}e${power}`), -Number(`${digits}e${power}`));
    }
  }
  const lua = path.join(process.env.PROFKIT_BUILD ?? "build", "lua");
  const input = values.join("\n");
  const lines = execFileSync(lua, ["-e", FORMAT_IN_LUA], { input, encoding: "utf8" }).split("\n");
  const disagreements = values.flatMap((value, i) => {
    const costs = ["ns", "ms", "bytes", "count"].map((unit) => cost(value, unit));
    const line = [count(value), percent(value, 800), ...costs].join("\t");
    return line === lines[i] ? [] : [`${value}: ${line} / ${lines[i]}`];
  });
  assert.deepEqual(disagreements, []);
});

test("a Rust name loses its hash, and not the rest", async ({ open, file }) => {
  const scopes = "a_crate_with_a_long_name::and_a_module_within_it::and_one_more::Parser";
  const name = `${scopes}::parse<${"T, ".repeat(40)}T>::h0123456789abcdef`;
  const input = file("rust.folded", `rest 90\n${name} 10\n`);
  const picture = await open([input], { ending: "svg" });
  const labels = await picture.locator("#frames text").allTextContents();
  assert.deepEqual(labels, ["all", "rest", "Parser::parse"]);
  const page = await open([input]);
  await page.getByRole("link", { name: `${scopes}::parse`, exact: true }).waitFor();
});
