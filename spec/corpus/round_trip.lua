--- build/lua spec/corpus/round_trip.lua DIRECTORY...
--- Writes every profile in each format, reads it back, and compares the total and each name's self
--- cost. Whole costs must come back exactly; fractions, to within one of the unit written. From a
--- .profkit file, every report must be the same as from the source.
package.path = "./?.lua;" .. package.path

local helper = require "spec.support.helper"
local pk = require "profkit"

local function unchanged(name)
  return name
end

--- A name without what a text format may have to escape or replace.
local function letters(name)
  return (pk.text.printable(name):gsub("\\x%x%x", ""):gsub("[;:_ ]", ""))
end

local FORMATS = {
  { "callgrind", key = letters, all_metrics = true, unsigned = true },
  { "pprof", key = unchanged, all_metrics = true },
  { "folded", key = letters, unitless = true },
  { "speedscope", key = pk.text.utf8, unsigned = true },
}

local function self_costs(profile, key)
  local costs, has_fractions, has_negatives, functions = {}, false, false, {}
  for sample in profile:samples() do
    functions[sample.fn] = (functions[sample.fn] or 0) + sample.cost
    has_fractions = has_fractions or math.type(sample.cost) == "float"
    has_negatives = has_negatives or sample.cost < 0
  end
  local counts = {}
  for fn, cost in pairs(functions) do
    local name = key(fn.name)
    costs[name], counts[name] = (costs[name] or 0) + cost, (counts[name] or 0) + 1
  end
  return costs, counts, has_fractions, has_negatives
end

local function compare(before, after, format)
  local wanted, counts, has_fractions = self_costs(before, format.key)
  local found = self_costs(after, format.key)
  local unit = after.unit
  if format.unitless then
    unit = has_fractions and pk.units.is_time(before.unit) and "ns" or before.unit
  end
  local factor = assert(pk.units.factor(before.unit, unit), "the unit changed to " .. unit)
  local function check(what, got, want, roundings)
    local slack = has_fractions and roundings + math.abs(want * factor) * 1e-12 or 0
    if math.abs(got - want * factor) > slack then
      error(("%s of %s is %s, not %s"):format(what, before.metric, got, want * factor), 0)
    end
  end
  check("the total", after.total, before.total, 0.5)
  for _, side in ipairs { wanted, found } do
    for name in pairs(side) do
      check(pk.text.quote(name), found[name] or 0, wanted[name] or 0, counts[name] or 0)
    end
  end
end

--- The metrics that a format holds, with the current one first.
local function held(profile, format)
  local views = {}
  for _, metric in ipairs(profile.metrics) do
    local view, is_current = profile:use(metric.name), metric.name == profile.metric
    local is_refused = format.unsigned and select(4, self_costs(view, unchanged))
    if (is_current or format.all_metrics) and not is_refused then
      table.insert(views, is_current and 1 or #views + 1, view)
    end
  end
  return views
end

local function round_trip(profile, format)
  local after = assert(pk.parse((profile:report(format[1]))))
  assert(after.format == format[1], "read back as " .. after.format)
  assert(#after.warnings == 0, after.warnings[1])
  local views = held(profile, format)
  assert(#after.metrics == #views, "the number of metrics changed")
  for i, view in ipairs(views) do
    -- callgrind may respell a metric's name, and puts the current one first.
    local name = format[1] == "pprof" and view.metric or after.metrics[i].name
    compare(view, after:use(name), format)
  end
end

--- The rows of a report as CSV, or else its output; or that it refuses.
local function through_lua(path, name_of_input)
  local profile = assert(pk.load(path, { name = name_of_input, needs = pk.reports.profkit.needs }))
  return function(name, options)
    local done, output = pcall(profile.report, profile, name, options)
    return done and (name == "html" or output) -- the page names the format that was read
  end
end

--- The command loads only what each report needs. Without a source's times and spans it may not meet
--- some functions that cost nothing; and without its lines it adds fractions in another order, which
--- changes their last digits and so the order of ties.
local function comparable(csv)
  local rows = {}
  for row in csv:gmatch "[^\n]+" do
    rows[#rows + 1] = not row:find "^0,0,"
        and row:gsub("%(%d+ more%)", "(more)"):gsub("%d+%.%d+", function(numeral)
          return ("%.10g"):format(numeral)
        end)
      or nil
  end
  table.sort(rows)
  return table.concat(rows, "\n")
end

local function through_command(path)
  return function(name, options)
    if not options.as then
      return nil
    end
    local words = { name, path }
    for key, value in pairs(options) do
      words[#words + 1] = ("--%s=%s"):format(key, value)
    end
    local output, _, status = helper.shell(helper.command(table.unpack(words)))
    return status == 0 and comparable(output)
  end
end

local function saved_round_trip(profile, path)
  local dir <close> = helper.directory()
  local saved, costliest = dir:file("saved.profkit", profile:report "profkit"), profile:top(1)[1]
  local different, file_name = {}, path:match "[^/]*$"
  local quick = assert(pk.load(path, { needs = {} }))
  different[1] = quick.duration ~= profile.duration and "the duration, with no needs" or nil
  different[#different + 1] = quick.has_spans ~= profile.has_spans and "has_spans" or nil
  for way, through in pairs { Lua = through_lua, ["the command"] = through_command } do
    local before, after = through(path, file_name), through(saved, file_name)
    for name, report in pairs(pk.reports) do
      local of = name:find "^calle[re]s$" and costliest and "=" .. costliest.name or nil
      local options = { as = report.rows and "csv" or nil, of = of }
      if name ~= "profkit" then
        local expected, found = before(name, options), after(name, options)
        different[#different + 1] = expected ~= found and name .. " through " .. way or nil
      end
    end
  end
  table.sort(different)
  if different[1] then
    error("these differ: " .. table.concat(different, ", "), 0)
  end
end

table.insert(FORMATS, { "profkit", check = saved_round_trip })

local passed, failed = 0, 0
for _, path in ipairs(require "spec.corpus.files"(arg)) do
  local profile, problem = pk.load(path, { needs = pk.reports.profkit.needs })
  for _, format in ipairs(FORMATS) do
    local succeeded = false
    if profile then
      succeeded, problem =
        pcall(format.check or round_trip, profile, format.check and path or format)
    end
    passed, failed = passed + (succeeded and 1 or 0), failed + (succeeded and 0 or 1)
    if not succeeded then
      print(("%s as %s: %s"):format(path, format[1], problem))
    end
  end
end
print(("%d of %d round trips kept their costs"):format(passed, passed + failed))
os.exit(failed == 0, true)
