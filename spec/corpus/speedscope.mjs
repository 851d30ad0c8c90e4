// node speedscope.mjs PACKAGE FILE...
// Reads each file with speedscope's own importer, and prints a line of JSON for it.
//
// The package is a bundled web page with no exports. Its script is cut where the page first asks
// for the importer, which is before anything is drawn, and made to return it instead.
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";

const [home, ...files] = process.argv.slice(2);

function loadImporter() {
  const release = path.join(home, "dist", "release");
  const script = fs.readdirSync(release).find((name) => /^speedscope-.*\.js$/.test(name));
  const source = fs.readFileSync(path.join(release, script), "utf8");
  const [, exports] = /\((\w+),\{importFromFileSystemDirectoryEntry:/.exec(source);
  const request = new RegExp(
    String.raw`var \w+=Promise\.resolve\(\)\.then\(\(\)=>(\(\w+\(\),${exports}\))\)`,
  ).exec(source);
  const anything = new Proxy(function () {}, {
    get: (_, key) => (key === Symbol.toPrimitive ? () => "" : anything),
    apply: () => anything,
    construct: () => anything,
  });
  for (const name of ["window", "document", "navigator"]) {
    Object.defineProperty(globalThis, name, { value: anything });
  }
  return vm.runInThisContext(`${source.slice(0, request.index)}return ${request[1]}})()`);
}

async function read(importer, file) {
  const bytes = new Uint8Array(fs.readFileSync(file));
  const group = await importer.importProfilesFromArrayBuffer(path.basename(file), bytes.buffer);
  const self = new Map();
  let total = 0;
  for (const profile of group.profiles) {
    total += profile.getTotalNonIdleWeight();
    profile.forEachFrame((frame) =>
      self.set(frame.name, (self.get(frame.name) ?? 0) + frame.getSelfWeight()),
    );
  }
  return { total, unit: group.profiles[0].getWeightUnit(), self: Object.fromEntries(self) };
}

console.log = () => {}; // the importer says what it is doing
const importer = loadImporter();
for (const file of files) {
  const result = await read(importer, file).catch((error) => ({ error: String(error) }));
  process.stdout.write(`${JSON.stringify(result)}\n`);
}
