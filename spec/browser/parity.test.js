// The page's model must give the figures that the Lua interface gives. It needs no browser.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { test } = require("node:test");
const { pathToFileURL } = require("node:url");

const PROFILES = Number(process.env.PARITY_PROFILES ?? 42);
const LUA = path.join(process.env.PROFKIT_BUILD ?? "build", "lua");
const FILES = ["src/a.c", "src/lib/b.c", "src/lib/c-d.c", "./top.c"];

/** Node takes a file for a module by the package that it is in, so the model is copied into one. */
async function importModel(scratch) {
  fs.cpSync("lua/profkit/reports/html/scripts/model", scratch, { recursive: true });
  fs.writeFileSync(path.join(scratch, "package.json"), '{ "type": "module" }');
  const names = ["blobs", "figures", "frames", "model", "places", "selector"];
  const urls = names.map((name) => pathToFileURL(path.join(scratch, `${name}.js`)));
  return Object.assign({}, ...(await Promise.all(urls.map((url) => import(url)))));
}

async function openPage(js, file) {
  const page = fs.readFileSync(file, "utf8");
  const blobs = [...page.matchAll(/class="blob" id="(\w+)">(.*?)</g)].map((found) =>
    found.slice(1),
  );
  const description = JSON.parse(/id="profile">(.*?)<\/script>/.exec(page)[1]);
  return js.openModel(description, await js.Blobs.from(blobs));
}

/** What parity.lua calls `answers`. */
function answers(js, { functions }, answer) {
  const key = (fn) => `${functions.name[fn]} ${functions.file[fn]}`;
  const known = (...values) => values.map((value) => !Number.isNaN(value) && value);
  const figures = (table, row) =>
    known(...["self", "total", "calls", "primitive_calls"].map((name) => table[name][row]));
  const said = { total: [answer.total], marks: [Number(answer.selfEstimated)] };
  answer.functions().fn.forEach((fn, row) => {
    said[`function ${key(fn)}`] = figures(answer.functions(), row);
    said[`estimate ${key(fn)}`] = [answer.functions().estimated[row]];
    const [callers, callees] = ["caller", "callee"].map((role) => answer.neighbours(fn, role));
    callers.fn.forEach((it, i) => (said[`caller ${key(it)} > ${key(fn)}`] = figures(callers, i)));
    callees.fn.forEach((it, i) => (said[`callee ${key(fn)} > ${key(it)}`] = figures(callees, i)));
  });
  const lines = FILES.flatMap((file) => answer.lines(file).map((line) => ({ ...line, file })));
  for (const { fn, file, line, callee, self, total, calls } of lines) {
    if (self !== 0 || total !== 0) {
      const name = `line ${key(fn)} ${file}:${line} ${callee < 0 ? "" : key(callee)}`;
      said[name] = known(self, total, calls);
    }
  }
  const all = new Uint8Array(functions.count).fill(1);
  const places = js.treeOf(answer.functions(), functions, "file", all);
  const pathOf = ({ parent, name }) => (parent < 0 ? name : `${pathOf(places[parent])}/${name}`);
  for (const place of places.filter(({ selectors }) => selectors.size > 0)) {
    said[`place ${pathOf(place)}`] = [place.self];
  }
  const { stacks, column } = answer.tree();
  for (const { value, cost } of js.labelCosts(stacks, column, "thread")) {
    if (cost !== 0) {
      said[`thread ${value ?? ""}`] = [cost];
    }
  }
  return said;
}

/** Fractions may be added in another order. */
function assertClose(got, expected, context) {
  for (const name of new Set([...Object.keys(got), ...Object.keys(expected)])) {
    const isClose = (value, i) => {
      const other = got[name]?.[i];
      const isFraction = typeof other === "number" && (value % 1 !== 0 || other % 1 !== 0);
      return isFraction ? Math.abs(other - value) <= 1e-9 * Math.abs(value) : other === value;
    };
    assert(expected[name]?.every(isClose), `${context}: ${name}: ${got[name]} / ${expected[name]}`);
  }
}

test("on random profiles and chains of filters, the model agrees with Lua", async (t) => {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "profkit-"));
  t.after(() => fs.rmSync(scratch, { recursive: true }));
  const js = await importModel(scratch);
  const words = ["spec/browser/parity.lua", scratch, PROFILES];
  const cases = JSON.parse(execFileSync(LUA, words, { maxBuffer: 1 << 30 }));
  let figures = 0;
  for (const { seed, metric, filters, answers: expected, frames = [] } of cases) {
    const model = await openPage(js, path.join(scratch, `${seed}.html`));
    const answer = model.ask(metric, filters);
    const context = `seed ${seed}, metric ${metric}, ${JSON.stringify(filters)}`;
    assert.deepEqual(answer.problems.filter(Boolean), [], context);
    assertClose(answers(js, model, answer), expected, context);
    figures += Object.values(expected).flat().length;
    frames.forEach((list, inverted) => {
      const { name } = model.functions;
      const { fn, depth, total } = js.framesOf([answer.tree()], name, inverted === 1);
      const got = Array.from(fn, (id, i) => `${depth[i]} ${name[id]} ${total[i]}`).slice(1);
      // Namesakes of one width may come in either order.
      assert.deepEqual(got.sort(), list.sort(), context);
    });
  }
  assert(figures > 500 * PROFILES);
  t.diagnostic(`${cases.length} chains, ${figures} figures`);
});
