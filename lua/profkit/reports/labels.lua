--- Cost by thread, process or any other label.

local pk = require "profkit"

---@param profile profkit.Profile
---@return table<table<string, string>, number> by set of labels
local function costs_by_set(profile)
  local samples, costs = profile:columns("samples", { lines = true }), {}
  local sets, sums = samples.labels:group(samples.cost)
  for i, set in ipairs(sets) do
    costs[set] = sums[i]
  end
  return costs
end

---@param costs table<table<string, string>, number>
---@param key string
---@param estimated boolean?
---@return table[]
local function rows_of(costs, key, estimated)
  local by_value, list = {}, {}
  for set, cost in pairs(costs) do
    local value = set[key] or ("(no %s)"):format(key)
    if not by_value[value] then
      by_value[value] = { label = key, name = value, self = 0, self_estimated = estimated }
      table.insert(list, by_value[value])
    end
    by_value[value].self = by_value[value].self + cost
  end
  return pk.rows(list):sort("name"):sort "self"
end

---@type profkit.Report
return {
  about = "cost by thread, process or any other label",
  needs = {},
  options = { by = { about = "the label; by default each in turn", argument = "KEY" } },
  rows = function(profile, options)
    local keys, list = {}, {}
    for key in pairs(profile:labels()) do
      table.insert(keys, key)
    end
    table.sort(keys, pk.text.precedes)
    if #keys == 0 then
      error(
        "labels: this profile has none. Threads come from perf, py-spy --threads (as speedscope),"
          .. " callgrind --separate-threads=yes, JFR and traces, and other labels from pprof",
        0
      )
    elseif options.by and not profile:labels()[options.by] then
      local known = pk.text.printable(table.concat(keys, ", "))
      error(("no label %s; there is: %s"):format(pk.text.quote(options.by), known), 0)
    end
    local costs = costs_by_set(profile)
    for _, key in ipairs(options.by and { options.by } or keys) do
      local rows = rows_of(costs, key, profile.self_estimated or nil)
      table.move(rows, 1, #rows, #list + 1, list)
    end
    return pk.rows(list, {
      profile = profile,
      noun = "values",
      columns = {
        "self",
        { field = "label", only = options.by and "data" or nil },
        { field = "name", title = options.by or "value", kind = "name" },
      },
      footnotes = { "--where-label KEY=VALUE or KEY~PATTERN keeps some of them." },
    })
  end,
}
