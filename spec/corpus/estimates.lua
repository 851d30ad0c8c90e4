--- Holds estimated stacks to the totals that producers measured. For each costly function of each
--- graph under a directory, `focus` must come within 5 points of its total, or warn.
--- Totals that include waiting, as fprof's do, are counted apart: stacks hold no waiting.

local files = require "spec.corpus.files"
local pk = require "profkit"

local FUNCTIONS, TOLERANCE, LEAST_PERCENT = 25, 0.05, 92

local function warns_of_misfit(profile)
  return table.concat(profile.warnings):find("do not match", 1, true) ~= nil
end

local tallies, silent = {}, 0
for _, path in ipairs(files(arg)) do
  local p = pk.load(path)
  for _, sort in ipairs(p and p.shape == "graph" and { "self", "total" } or {}) do
    for _, row in ipairs(p:top(FUNCTIONS, { sort = sort })) do
      if row.total and not row.estimated and row.total > p.total * TOLERANCE then
        local focused = p:focus(row)
        local fits = math.abs(focused.total - row.total) <= p.total * TOLERANCE
        local key = sort .. (p.metrics[p:metric_index(p.metric)].waits and ", with waiting" or "")
        local tally = tallies[key] or { top = key, functions = 0, fit = 0 }
        tallies[key], tally.functions = tally, tally.functions + 1
        tally.fit = tally.fit + (fits and 1 or 0)
        if not fits and not warns_of_misfit(focused) then
          print(("%s: %s misses its total with no warning"):format(path, row.name))
          silent = silent + 1
        end
      end
    end
  end
end

local list = {}
for _, tally in pairs(tallies) do
  list[#list + 1], tally.share = tally, 100 * tally.fit / tally.functions
end
local columns = { "top", "functions", "fit", { field = "share", kind = "percent" } }
io.write(pk.rows(list, { columns = columns }):sort("top", "ascending"):render())
os.exit(silent == 0 and math.min(tallies.self.share, tallies.total.share) >= LEAST_PERCENT)
