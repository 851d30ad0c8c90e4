--- Using the pages of big.folded and big.perf in a browser.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local inputs = require "spec.bench.inputs"
local measure = require "spec.bench.measure"

local BROWSER_TARGETS = {
  open = 1.5,
  filter = 0.2,
  range = 0.2,
  ["sort by total"] = 0.1,
  ["sort by name"] = 0.1,
  zoom = 0.1,
  ["reset the zoom"] = 0.1,
}

local dir <close> = helper.directory()
local page = dir:file "big.html"

for _, name in ipairs { "big.folded", "big.perf" } do
  measure.shell(helper.command(inputs.path(name), "-o", page))
  local output = measure.shell("node spec/bench/html.js " .. helper.quote(page))
  local actions = cjson.decode(output)
  for _, row in ipairs(actions) do
    row.target = BROWSER_TARGETS[row.action:match "^[^,]*"]
  end
  print(("\nThe page of %s, %.2f MB:"):format(name, #helper.read(page) / 1e6))
  measure.print(actions, { "action", "seconds", "cpu", "target" })
end
