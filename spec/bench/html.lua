--- Writing big.folded's page and flame graph, against md5sum; and using its page and big.perf's.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"
local pk = require "profkit"

local BROWSER_TARGETS = {
  open = 1.5,
  filter = 0.2,
  range = 0.2,
  ["sort by total"] = 0.1,
  ["sort by name"] = 0.1,
  zoom = 0.1,
  ["reset the zoom"] = 0.1,
}

local path, right = measure.input "big.folded"
local dir <close> = helper.directory()
local page, picture = dir:file "big.html", dir:file "big.svg"

local list = {}
for i, case in ipairs {
  { "html, Graphviz aside", page, "--no-call-graph", target = 4, megabytes = 5 },
  { "html", page, megabytes = 5 },
  { "flame", picture, target = 2.3 },
} do
  local command = helper.command(path, "-o", case[2], table.unpack(case, 3))
  local ratio, seconds, peak = measure.against(command, "md5sum " .. helper.quote(path))
  local written = helper.read(case[2])
  assert(written:find(pk.units.count(right.total), 1, true), case[1] .. ": the total is missing")
  list[i] = {
    report = case[1],
    seconds = seconds,
    ratio = ratio,
    target = case.target,
    ["peak MB"] = peak,
    ["file MB"] = #written / 1e6,
    ["target MB"] = case.megabytes,
  }
end
measure.print(list, { "report", "seconds", "ratio", "target", "peak MB", "file MB", "target MB" })

for _, name in ipairs { "big.folded", "big.perf" } do
  measure.run(helper.command(measure.input(name), "-o", page))
  local _, _, output = measure.run("node spec/bench/html.js " .. helper.quote(page))
  local actions = cjson.decode(output)
  for _, row in ipairs(actions) do
    row.target = BROWSER_TARGETS[row.action:match "^[^,]*"]
  end
  print(("\nThe page of %s, %.2f MB:"):format(name, #helper.read(page) / 1e6))
  measure.print(actions, { "action", "seconds", "cpu", "target" })
end
