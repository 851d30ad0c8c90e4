// "Copy as command": its line must run, write no file, and give away no path.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { gunzipSync } = require("node:zlib");
const { click, press, rowsOfCommand, shell, suite, textOf } = require("./driver");
const { STACKS, TRACE, withFiles } = require("./profiles");

const test = suite();

async function commandOf(page) {
  await click(page, ".copy");
  const command = await textOf(page, "code");
  await press(page, "Escape");
  return command;
}

test("piped input is piped again", async ({ open, file }) => {
  file("a.folded", STACKS);
  for (const line of [
    "cat a.folded | profkit -",
    "profkit <(cat a.folded)",
    "profkit /dev/stdin <a.folded",
  ]) {
    const command = await commandOf(await open(line, { fragment: "#ignore=lex" }));
    assert.equal(command, "profkit top - --ignore lex");
    assert.equal(rowsOfCommand(`cat a.folded | ${command}`)[0].self, 25);
  }
  const one = await commandOf(await open("cat a.folded | profkit diff - a.folded"));
  assert.equal(rowsOfCommand(`echo 'idle 1' | ${one} --focus idle`)[0].change, 19);
  const both = await commandOf(await open("profkit diff <(cat a.folded) <(cat a.folded)"));
  assert.match(both, /--base FILE --new FILE/);
});

test("a recording's program is not taken for a profile", async ({ open, file }) => {
  file("work.lua", "for i = 1, 1e7 do end\n");
  const page = await open(`f() { profkit record "$@" work.lua; }; f`);
  assert.match(await commandOf(page), /^profkit top -( |$)/);
});

test("no view's command writes a file", async ({ open, file }) => {
  const input = file("a.json", TRACE);
  const files = () => fs.readdirSync(path.dirname(input));
  for (const words of [[input], ["diff", input, input]]) {
    const page = await open(words, { fragment: "#inverted=1" });
    const before = files();
    for (const tab of await page.locator("nav a").all()) {
      await tab.click();
      assert.match(shell(await commandOf(page)), /a\.json/);
      assert.deepEqual(files(), before);
    }
  }
});

test("inputs are told apart by the ends of their paths", async ({ open, file }) => {
  const sides = [file("old/run.folded", "f 1\n"), file("new/run.folded", "f 3\n")];
  const command = await commandOf(await open(["diff", ...sides]));
  assert.match(command, /^profkit diff --base old\/run\.folded --new new\/run\.folded /);
  assert.equal(rowsOfCommand(command)[0].change, 2);
  const inside = await commandOf(await open('profkit "$(pwd -P)/old/run.folded"'));
  assert.equal(inside, "profkit top old/run.folded");
});

test("a comparison's command has the runs that were set aside", async ({ open, file }) => {
  const runs = (side, totals) =>
    totals.map((total, i) => file(`${side}${i}.folded`, `f ${total}\n`));
  const [base, now] = [runs("a", [1000, 1010, 9000, 990, 1005]), runs("b", [1001, 1011, 991])];
  const page = await open(["diff", "--base", ...base, "--new", ...now]);
  assert.match(await textOf(page, "header"), /Set aside/);
  assert.match(await commandOf(page), /--base a0\S+ a1\S+ a2\S+ a3\S+ a4\S+ --new b0/);
});

/** All that a page holds, with its compressed parts. */
function contentsOf(page) {
  const html = fs.readFileSync(new URL(page.url().replace(/#.*/, "")), "utf8");
  const blobs = [...html.matchAll(/class="blob" id="\w+">(.*?)</g)];
  return html + blobs.map(([, text]) => gunzipSync(Buffer.from(text, "base64"))).join("");
}

test("a page holds no private path, query or settings file", async ({ open, file }) => {
  const run = (cost) =>
    withFiles({
      "main@/build/PRIVATE/a.js;get@https://host/b.js?token=PRIVATE": cost,
      "env@/build/PRIVATE/.env": 5,
    });
  const runs = [100, 101, 900, 99, 100, 102, 101].map((it, i) =>
    file(`PRIVATE/${i}.cpuprofile`, run(it)),
  );
  file("PRIVATE/.env", "KEY=PRIVATE\n");
  file("PRIVATE/a.js", "shown();\n");
  const flags = ["--strip-prefix", "/build/PRIVATE", "--source", path.dirname(runs[0])];
  for (const words of [
    [runs[0]],
    ["diff", "--base", ...runs.slice(0, 5), "--new", ...runs.slice(5)],
  ]) {
    const page = await open([...words, ...flags]);
    assert.match(contentsOf(page), /shown\(\);/);
    assert.equal(/.{0,80}PRIVATE/.exec(contentsOf(page))?.[0], undefined);
    await click(page, ".copy");
    assert.match(await textOf(page, ".menu"), /--strip-prefix DIRECTORY.*in place of DIRECTORY/);
  }
});

test("a filter on a URL works in the command, which sees its query", async ({ open, file }) => {
  const stacks = {
    "get@https://host/a.js?v=1": 3,
    "put@https://host/a.json": 5,
    "f (https://host/c.js?v=2:10:5)@": 7,
  };
  const input = file("urls.cpuprofile", withFiles(stacks));
  for (const [name, scope, self] of [
    ["get", "File", 3000],
    ["c.js", undefined, 7000],
  ]) {
    const page = await open([input]);
    await page.click(`.body a >> text=${name}`, { button: "right" });
    if (scope) {
      await click(page, `.menu >> text=${scope}`);
    }
    await click(page, ".menu >> text=Focus");
    assert.deepEqual(
      rowsOfCommand(await commandOf(page)).map((row) => row.self),
      [self],
    );
  }
});
