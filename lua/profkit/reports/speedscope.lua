--- One metric in speedscope's JSON, as a sampled profile for each set of labels.

local memo = require "profkit.reports.shared.memo"
local nonzero = require "profkit.reports.shared.nonzero"
local pk = require "profkit"

local SCHEMA = "https://www.speedscope.app/file-format-schema.json"
local UNITS = {
  ns = "nanoseconds",
  us = "microseconds",
  ms = "milliseconds",
  s = "seconds",
  bytes = "bytes",
  count = "none",
}
-- The labels that the parser takes from the name of a profile.
local IN_NAME = { profile = true, thread = true, tid = true, process = true, activity = true }

---The stacks with one set of labels. Lines are not told apart, so costs are summed by node.
---@class profkit.SpeedscopePart
---@field labels table<string, string>
---@field nodes profkit.Column in order of arrival
---@field costs profkit.Column

---@param profile profkit.Profile
---@return profkit.SpeedscopePart[]
local function parts_of(profile)
  local samples, parts, first = profile:columns "samples", {}, 1
  local costly = nonzero(samples.cost)
  local sets, set_places = samples.labels:gather(costly):distinct()
  local sorted = costly:gather(set_places:order())
  for i, count in ipairs((select(2, set_places:group()))) do
    local places <close> = sorted:slice(first, first + count - 1)
    local nodes, costs = samples.node:gather(places):group(samples.cost:gather(places))
    parts[i], first = { labels = sets[i], nodes = nodes, costs = costs }, first + count
  end
  parts[1] = parts[1] or { labels = {}, nodes = costly, costs = costly } -- speedscope needs one
  return parts
end

---A profile that came from speedscope keeps its name.
---@param labels table<string, string>
---@return string?
local function name_for(labels)
  local words, name = {}, labels.profile ---@type string[], string?
  for key, value in pairs(labels) do
    words[#words + 1] = key .. "=" .. value
    name = IN_NAME[key] and name or nil
  end
  table.sort(words, pk.text.precedes)
  return name or words[1] and table.concat(words, ", ")
end

---@param fn profkit.Function
---@param quoted table<string, string> gives a file as JSON
---@return string
local function frame_of(fn, quoted)
  return ('{"name":%s%s%s%s}'):format(
    pk.json.encode(fn.name),
    fn.file and ',"file":' .. quoted[fn.file] or "",
    fn.line and ',"line":' .. fn.line or "",
    fn.column and ',"col":' .. fn.column or ""
  )
end

---A cost, exactly. An estimate has no short form, and looking for one would treble the time.
---@param cost number
---@param is_estimate boolean
---@return string
local function numeral(cost, is_estimate)
  local is_long = is_estimate and math.type(cost) == "float"
  return is_long and pk.units.decimal("%.17g", cost) or pk.units.exact(cost)
end

---@param part profkit.SpeedscopePart
---@param path_of fun(node: integer): string
---@param profile profkit.Profile
---@param out profkit.Out
---@return number dropped the sum of the negative costs
local function write_part(part, path_of, profile, out)
  local total, dropped = 0, 0
  out:write(
    '{"type":"sampled","name":',
    pk.json.encode(name_for(part.labels) or profile.metric),
    ',"unit":"',
    UNITS[profile.unit],
    '","samples":['
  )
  local costs, separator = part.costs:list(), "\n["
  for i, node in ipairs(part.nodes:list()) do
    if costs[i] > 0 then
      out:write(separator .. path_of(node) .. "]")
      separator, total = ",\n[", total + costs[i]
    else
      dropped = dropped + costs[i]
    end
  end
  out:write '],\n"weights":['
  separator = ""
  for _, cost in ipairs(costs) do
    if cost > 0 then
      out:write(separator .. numeral(cost, profile.estimated))
      separator = ","
    end
  end
  out:write "],\n"
  out:write('"startValue":0,"endValue":', pk.units.exact(total), "}")
  return dropped
end

---@param profile profkit.Profile
---@param out profkit.Out
local function run(profile, options, out)
  require "profkit.reports.shared.export_losses"(
    profile,
    options,
    { name = "speedscope", keeps_labels = true }
  )
  profile = require "profkit.reports.shared.export_stacks"(profile, out)
  local source = (profile.source or "profile"):gsub("^.*/", "")
  local name = ("%s: %s"):format(source, pk.text.printable(profile.metric))
  if profile.estimated or profile.self_estimated then -- The parser knows these words.
    name = name
      .. (profile.self_estimated and " (estimated stacks and costs)" or " (estimated stacks)")
  end
  out:write('{"$schema":"', SCHEMA, '","exporter":"profkit@', pk.version, '",\n')
  if profile:notes()[1] then
    out:write('"profkit":', pk.json.encode(profile:notes()), ",\n")
  end
  out:write('"name":', pk.json.encode(name), ',\n"shared":{"frames":[')
  local count, quoted = 0, memo(pk.json.encode)
  local path_of = profile:path_joiner(function(fn)
    out:write((count > 0 and ",\n" or "\n") .. frame_of(fn, quoted))
    count = count + 1
    return tostring(count - 1)
  end, { separator = "," })
  out:write ']},\n"profiles":[\n'
  local dropped = 0
  for i, part in ipairs(parts_of(profile)) do
    out:write(i > 1 and ",\n" or "")
    dropped = dropped + write_part(part, path_of, profile, out)
  end
  out:write "]}\n"
  if dropped ~= 0 then
    local amount = pk.units.format(dropped, profile.unit)
    out:warn(
      ("speedscope has no negative costs, so stacks that sum to %s are left out"):format(amount)
    )
  end
end

---@type profkit.Report
return {
  about = "the profile in speedscope's JSON",
  needs = {},
  outputs = { "*.speedscope.json" },
  run = run,
}
