--- Cost by thread, process or any other label.

local pk = require "profkit"

---@param samples profkit.Columns
---@param key string
---@param estimated boolean?
---@return table[]
local function rows_of(samples, key, estimated)
  local values <close> = samples.labels:map(function(labels)
    return labels[key] or ("(no %s)"):format(key)
  end)
  local list, names, costs = {}, values:group(samples.cost)
  for i, name in ipairs(names) do
    if costs[i] ~= 0 then -- a value may occur only in another metric
      list[#list + 1] = { label = key, name = name, self = costs[i], self_estimated = estimated }
    end
  end
  return pk.rows(list):sort("name"):sort "self"
end

---@type profkit.Report
return {
  about = "cost by thread, process or any other label",
  needs = {},
  options = { by = { about = "the label; by default each in turn", argument = "KEY" } },
  rows = function(profile, options)
    local labels, keys, list = profile:labels(), {}, {}
    for key in pairs(labels) do
      table.insert(keys, key)
    end
    table.sort(keys, pk.text.precedes)
    if #keys == 0 then
      error(
        "labels: this profile has none. Threads come from perf, py-spy --threads (as speedscope),"
          .. " callgrind --separate-threads=yes, JFR and traces, and other labels from pprof",
        0
      )
    elseif options.by and not labels[options.by] then
      local known = pk.text.printable(table.concat(keys, ", "))
      error(("no label %s; there is: %s"):format(pk.text.quote(options.by), known), 0)
    end
    local samples = profile:columns("samples", { lines = true })
    for _, key in ipairs(options.by and { options.by } or keys) do
      local rows = rows_of(samples, key, profile.self_estimated or nil)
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
