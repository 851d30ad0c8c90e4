--- What a profile holds: its format, shape, metrics, labels, sizes and warnings.

local pk = require "profkit"

local SHAPES = {
  stacks = "whole call paths",
  graph = "self costs, and calls between pairs of functions",
  flat = "functions alone",
}
local VALUES_SHOWN = 8
local LAST_DATE = 1 << 40 -- os.date raises for some that are later

---@param profile profkit.Profile
---@return profkit.Rows
local function metric_rows(profile)
  local list, labels = {}, {}
  for i, metric in ipairs(profile.metrics) do
    local total = profile:use(metric.name).total
    list[i] = {
      name = metric.name,
      unit = metric.unit,
      kind = metric.kind,
      period = metric.period,
      total = total,
    }
  end
  for key, values in pairs(profile:labels()) do
    labels[#labels + 1] = { key = key, values = values }
  end
  table.sort(labels, function(a, b)
    return pk.text.precedes(a.key, b.key)
  end)
  local function in_unit(field)
    return function(row)
      return row[field] and pk.units.format(row[field], row.unit)
    end
  end
  return pk.rows(list, {
    profile = profile,
    extra = {
      source = profile.source,
      command = profile.command,
      recorded = profile.recorded,
      duration = profile.duration,
      time_unit = profile.time_unit,
      sizes = profile:sizes(),
      labels = labels,
      warnings = profile.warnings,
    },
    columns = {
      { field = "name", title = "metric" },
      { field = "total", kind = "number", text = in_unit "total" },
      { field = "unit" },
      { field = "kind" },
      { field = "period", kind = "number", text = in_unit "period" },
    },
  })
end

---@param label { key: string, values: string[] }
---@return string
local function label_line(label)
  local count = #label.values
  local more = count > VALUES_SHOWN and (", and %d more"):format(count - VALUES_SHOWN) or ""
  return ("label %s: %s%s"):format(
    label.key,
    table.concat(label.values, ", ", 1, math.min(count, VALUES_SHOWN)),
    more
  )
end

---@type profkit.Report
return {
  about = "the profile's format, shape, metrics, labels, sizes and warnings",
  needs = { "time", "lines" },
  lists_warnings = true,
  rows = metric_rows,
  run = function(profile, _, out)
    local rows = metric_rows(profile) --[[@as table]]
    local sizes, count = rows.sizes, pk.units.count
    local lines = {
      "format: " .. profile.format,
      ("shape: %s (%s)"):format(
        profile.shape,
        profile.estimated and profile.shape == "stacks" and "estimated from a graph"
          or SHAPES[profile.shape]
      ),
      ("sizes: %s functions, %s caller-callee pairs, %s stack nodes, %s rows of cost, %s in memory"):format(
        count(sizes.functions),
        count(sizes.arcs),
        count(sizes.nodes),
        count(sizes.samples),
        pk.units.format(sizes.bytes, "bytes")
      ),
      #rows.labels == 0 and "labels: none" or nil,
    }
    lines[#lines + 1] = profile.command and "command: " .. profile.command
    if profile.recorded and math.abs(profile.recorded) < LAST_DATE then
      lines[#lines + 1] = os.date("!recorded: %Y-%m-%d %H:%M:%S UTC", profile.recorded)
    end
    if profile.duration then
      lines[#lines + 1] = "duration: " .. profile:format_time(profile.duration)
    end
    for _, label in ipairs(rows.labels) do
      lines[#lines + 1] = label_line(label)
    end
    for _, warning in ipairs(profile.warnings) do
      lines[#lines + 1] = "warning: " .. warning
    end
    out:summary(profile)
    out:table(rows)
    out:text(table.unpack(lines))
  end,
}
