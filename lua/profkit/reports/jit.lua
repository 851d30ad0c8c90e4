--- Where LuaJIT ran the interpreter, and why it did not compile there.

local pk = require "profkit"

local COLUMNS = {
  { field = "interpreted", kind = "cost", unit = "ns", share = true },
  { field = "compiled", kind = "cost", unit = "ns" },
  { field = "name", title = "function", kind = "name" },
  {
    field = "file",
    title = "where",
    kind = "path",
    text = function(row)
      return row.file and row.line and row.file .. ":" .. row.line or row.file
    end,
  },
  { field = "line", kind = "number", only = "data" },
  { field = "reason", kind = "text" },
}

---@param profile profkit.Profile
local function check(profile)
  for _, metric in ipairs(profile.metrics) do
    if metric.name == "interpreted" then
      return
    end
  end
  error(
    "jit: this profile does not say what LuaJIT compiled. Make one with profkit record --lua luajit,"
      .. " or with the file that profkit agent now prints",
    0
  )
end

---A row for each loop or function that has a reason, and one for the rest of each function.
---@param profile profkit.Profile
---@return table[]
local function places_of(profile)
  local samples = profile:columns("samples", { metrics = { "interpreted", "compiled" } })
  local by_function, list = {}, {}
  for i = 1, samples.count do
    local interpreted, compiled = samples.costs[1][i] or 0, samples.costs[2][i] or 0
    if interpreted ~= 0 or compiled ~= 0 then
      local fn, labels = samples.fn[i], samples.labels[i] or {}
      local places = by_function[fn] or {}
      local key = ("%s %s"):format(labels.jit_line, labels.jit_reason)
      if not places[key] then
        places[key] = {
          name = fn.name,
          file = fn.file,
          line = fn.file and math.tointeger(tonumber(labels.jit_line)) or fn.line,
          interpreted = 0,
          compiled = 0,
          reason = labels.jit_reason,
        }
        table.insert(list, places[key])
      end
      local row = places[key]
      row.interpreted, row.compiled = row.interpreted + interpreted, row.compiled + compiled
      by_function[fn] = places
    end
  end
  return list
end

---@type profkit.Report
return {
  about = "where LuaJIT ran the interpreter, and why it did not compile there",
  needs = {},
  options = {
    limit = { about = "how many places; 0 for all", argument = "N", type = "integer", default = 20 },
  },
  rows = function(profile, options)
    check(profile)
    profile = profile:use "cpu"
    local places, interpreted, compiled = places_of(profile), 0, 0
    for _, place in ipairs(places) do
      interpreted, compiled = interpreted + place.interpreted, compiled + place.compiled
      place.reason = place.interpreted ~= 0 and place.reason or nil -- it cost nothing
    end
    local shares = ("%s interpreted, %s compiled, %s in C, the collector and the compiler"):format(
      pk.units.percent(interpreted, profile.total),
      pk.units.percent(compiled, profile.total),
      pk.units.percent(profile.total - interpreted - compiled, profile.total)
    )
    local rows = pk.rows(places, {
      profile = profile,
      noun = "places",
      columns = COLUMNS,
      notes = { shares },
      footnotes = {
        "A place is where a trace began, and its reason says where it ended.",
        "profkit labels --metric aborts --by jit_reason counts every abort.",
      },
    })
    return rows:sort("compiled"):sort("interpreted"):limit(options.limit)
  end,
}
