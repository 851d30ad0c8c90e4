--- How often `check --max-increase 2` fails on simulated runs, by what grew and by how much.

local measure = require "spec.bench.measure"
local simulate = require "spec.support.simulation"

local TRIALS = 200
local CASES = {
  { "unchanged", growth = 0 },
  { "+25%", growth = 0.25 },
  { "+50%", growth = 0.5 },
  { "doubled", growth = 1 },
  { "5 times", growth = 4 },
  { "all doubled", growth = 1, whole = true },
}

local function percent(share)
  return ("%.1f%%"):format(100 * share)
end

local list, columns = {}, { "runs a side", "outlier", "inconclusive", "5 times passes" }
for i, case in ipairs(CASES) do
  table.insert(columns, 2 + i, case[1])
end
for _, runs in ipairs { 1, 2, 3, 5, 10 } do
  for _, outlier in ipairs(runs > 1 and { "none", "base", "new" } or { "none" }) do
    local row = { ["runs a side"] = runs, outlier = outlier }
    for _, case in ipairs(CASES) do
      local failed, doubted = simulate {
        trials = TRIALS,
        runs = runs,
        growth = case.growth,
        whole = case.whole,
        outlier = outlier,
      }
      row[case[1]], row.inconclusive = percent(failed), row.inconclusive or percent(doubted)
      if case[1] == "5 times" then
        row["5 times passes"] = percent(math.max(1 - failed - doubted, 0))
      end
    end
    table.insert(list, row)
  end
end
measure.print(list, columns)
