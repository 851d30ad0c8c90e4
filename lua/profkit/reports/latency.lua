--- How long single calls took: their percentiles by function, or by a label or an argument.

local module = ...

local arguments = require "profkit.reports.shared.arguments"
local figures_of = require "profkit.reports.shared.percentiles"
local histogram = require(module .. ".histogram")
local pk = require "profkit"
local spans_of = require "profkit.reports.shared.spans"

local FIGURES = { "count", "total", "p50", "p90", "p99", "max" }
local OVERLAP = "A total adds up every call, so it counts twice where they recur or run at once."

---What each span is grouped by: its function, or the text of a label or else of an argument.
---@param spans profkit.Columns
---@param by string
---@return profkit.Column
local function keys_of(spans, by)
  if by == "function" then
    return spans.fn
  end
  local keys = spans.labels:map(function(labels)
    return labels[by]
  end)
  keys = keys:where()[1] and keys
    or spans.arguments:map(function(all)
      return arguments.text_at(all, by)
    end)
  if spans.count > 0 and not keys:where()[1] then
    local message =
      "latency: no call has a label or an argument %s; the report slowest shows their arguments"
    error(message:format(pk.text.quote(by)), 0)
  end
  return keys
end

---@param profile profkit.Profile
---@param options table
---@return profkit.Rows
---@return profkit.Columns spans
local function rows_of(profile, options)
  local spans, warnings = spans_of(profile, options.of)
  local values, places = keys_of(spans, options.by):distinct()
  local value_places, groups = places:fill(0):distinct()
  local figures, list = figures_of(groups, spans.duration), {}
  local order = (-figures[options.sort]):order()
  for i = 1, options.limit > 0 and math.min(options.limit, #order) or #order do
    local value = values[value_places[order[i]]] or ("(no %s)"):format(options.by)
    local row = type(value) == "table"
        and { name = value.name, file = value.file, line = value.line }
      or { name = value }
    for _, name in ipairs(FIGURES) do
      row[name] = figures[name][order[i]]
    end
    list[i], row.estimated = row, spans.dropped > 0 or nil
  end
  local columns = { { field = "count", kind = "count" } }
  for i = 2, #FIGURES do
    columns[i] = { field = FIGURES[i], kind = "cost", unit = "ns", estimated = "estimated" }
  end
  table.insert(columns, { field = "name", title = options.by, kind = "name" })
  local noun = options.by == "function" and "functions" or "values"
  local rows = pk.rows(list, {
    profile = profile,
    noun = noun,
    count = #order,
    warnings = warnings,
    columns = columns,
    footnotes = { (figures.total:max() or 0) > (profile.duration or math.huge) and OVERLAP or nil },
  })
  return rows, spans
end

---@type profkit.Report
return {
  about = "how long single calls took: the median, the tail and the longest",
  needs = { "spans" },
  options = {
    of = { about = "only the calls of these functions, with a histogram", argument = "SELECTOR" },
    by = {
      about = "a row for each value of a label or an argument",
      argument = "KEY",
      default = "function",
    },
    sort = {
      about = "the column to sort by",
      argument = "COLUMN",
      choices = FIGURES,
      default = "total",
    },
    limit = { about = "how many rows; 0 for all", argument = "N", type = "integer", default = 20 },
  },
  rows = function(profile, options)
    return (rows_of(profile, options))
  end,
  run = function(profile, options, out)
    local rows, spans = rows_of(profile, options)
    out:rows(rows)
    if options.of ~= nil and spans.count > 0 then
      out:verbatim(histogram(spans.duration))
    end
  end,
}
