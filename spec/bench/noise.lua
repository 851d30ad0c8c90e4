--- How often `check --max-increase 2` fails on simulated runs, by how much one function grew.

local measure = require "spec.bench.measure"
local simulate = require "spec.support.simulation"

local list = {}
for i, runs in ipairs { 1, 3, 5, 10 } do
  list[i] = { ["runs a side"] = runs }
  for _, percent in ipairs { 0, 25, 50, 100 } do
    list[i][("+%d%%"):format(percent)] = ("%.1f%%"):format(
      100 * simulate { trials = 200, runs = runs, growth = percent / 100 }
    )
  end
end
measure.print(list, { "runs a side", "+0%", "+25%", "+50%", "+100%" })
