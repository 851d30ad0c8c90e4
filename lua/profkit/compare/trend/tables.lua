--- A trend as rows, and as a report for the terminal and Markdown with a small chart in each row.

local Rows = require "profkit.output.rows"
local layout = require "profkit.compare.layout"
local statistics = require "profkit.compare.statistics"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local tables = {}

local TOTAL = "(total)"
local BARS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }
local MOST_BARS = 20
local FIGURES = { self = "self", total = "inclusive", whole = "total" }

---A bar for each version, or for the mean of several where they are many.
---@param costs number[]
---@param from_zero boolean or else from the lowest bar, which shows a small change
---@return string
local function chart(costs, from_zero)
  local count, bars = math.min(#costs, MOST_BARS), {}
  for i = 1, count do
    bars[i] = statistics.mean(costs, (i - 1) * #costs // count + 1, i * #costs // count)
  end
  local low, high = math.min(table.unpack(bars)), math.max(table.unpack(bars))
  low = from_zero and math.min(low, 0) or low
  return table.concat(util.map(bars, function(cost)
    return BARS[high > low and math.floor((cost - low) / (high - low) * (#BARS - 1) + 1.5) or 1]
  end))
end

---@param cost number
---@return number
local function whole_if_possible(cost)
  return math.tointeger(cost) or cost
end

---@param trend profkit.Trend
---@param finding profkit.TrendFinding
---@return table
local function row_of(trend, finding)
  local lineage, change = finding.lineage, finding.new - finding.base
  local status = change > 0 and "slower" or "faster"
  if lineage and finding.kind == "step" then
    status = lineage.first == finding.last and "new"
      or lineage.last == finding.first and "gone"
      or status
  end
  local total = math.abs(trend.totals[finding.first])
  -- stylua: ignore
  return util.merged(lineage and lineage.fn or { name = TOTAL }, {
    kind = finding.kind, status = status, cost = FIGURES[finding.figure],
    version = trend.versions[finding.last], place = finding.last,
    since = trend.versions[finding.first], since_place = finding.first,
    base = whole_if_possible(finding.base), new = whole_if_possible(finding.new),
    change = whole_if_possible(change), share = total > 0 and 100 * change / total or nil,
    costs = util.map(finding.costs, whole_if_possible), caller = finding.caller, was = lineage and lineage.was,
    estimated = lineage and lineage[finding.figure == "self" and "self_estimated" or "estimated"],
  })
end

---"v7" for a step, and "v1 to v20" for a drift.
---@param trend profkit.Trend
---@param row table
---@return string
function tables.when(trend, row)
  return (row.kind == "drift" and trend.labels[row.since_place] .. " to " or "")
    .. trend.labels[row.place]
end

---"slower", or "drifts slower".
---@param trend profkit.Trend
---@param row table
---@return string
function tables.what(trend, row)
  return (row.kind == "drift" and "drifts " or "") .. layout.word(row.status, trend.unit)
end

---@param row table
---@return string
function tables.name(row)
  return row.name
    .. (row.was and (" (was %s)"):format(row.was) or "")
    .. (row.cost == "inclusive" and ", with what it calls" or "")
end

---@param trend profkit.Trend
---@param field string
---@param more table?
---@return profkit.TableColumn
local function cost_column(trend, field, more)
  local column = { field = field, kind = "cost", unit = trend.unit, estimated = "estimated" }
  return util.merged(column, more)
end

---The changes of functions, the largest first, and then those of the total.
---@param trend profkit.Trend
---@return profkit.Rows
function tables.changes(trend)
  local list = util.map(trend.findings, function(finding)
    return row_of(trend, finding)
  end)
  local function data(field)
    return { field = field, only = "data" }
  end
  local rows = Rows.new(list, {
    noun = "changes",
    notes = trend.notes,
    extra = {
      metric = trend.metric,
      unit = trend.unit,
      versions = trend.versions,
      totals = trend.totals,
      notes = trend.notes,
    },
    columns = {
      {
        field = "version",
        text = function(row)
          return tables.when(trend, row)
        end,
      },
      {
        field = "status",
        text = function(row)
          return tables.what(trend, row)
        end,
      },
      cost_column(trend, "base"),
      cost_column(trend, "new"),
      cost_column(trend, "change", { signed = true }),
      { field = "share", title = "of total", kind = "percent", signed = true },
      {
        field = "chart",
        kind = "count",
        only = "people",
        text = function(row)
          return chart(row.costs, false)
        end,
      },
      { field = "name", title = "function", kind = "name", text = tables.name },
      { field = "caller", title = "called by", kind = "path" },
      data "kind",
      data "cost",
      data "place",
      data "since",
      data "file",
      data "was",
      data "estimated",
    },
  })
  local function size(row)
    return math.abs(row.change)
  end
  local function is_total(row)
    return row.cost == "total"
  end
  return rows:sort(size):sort(is_total, "ascending")
end

---The total, and the functions with the most self cost over all versions.
---@param trend profkit.Trend
---@param limit integer 0 for all
---@return profkit.Rows
function tables.costliest(trend, limit)
  local history, count, numbers, means = trend.history, #trend.versions, {}, {}
  local function costs_of(lineage)
    return history:means(history:read(lineage.self, 1, count, {}))
  end
  for number, lineage in ipairs(history.functions) do
    means[number] = math.abs((statistics.mean(costs_of(lineage), 1, count)))
    numbers[#numbers + 1] = means[number] > 0 and number or nil
  end
  numbers = statistics.ranked(numbers, means)
  local list = { { name = TOTAL, costs = trend.totals } }
  for i = 1, limit > 0 and math.min(limit, #numbers) or #numbers do
    local lineage = history.functions[numbers[i]]
    list[i + 1] =
      util.merged(lineage.fn, { costs = costs_of(lineage), estimated = lineage.self_estimated })
  end
  local function cost_in(field, place)
    local function value(row)
      return row.costs[place]
    end
    return cost_column(trend, field, { value = value })
  end
  return Rows.new(list, {
    columns = {
      cost_in("first", 1),
      cost_in("last", count),
      {
        field = "chart",
        kind = "count",
        text = function(row)
          return chart(row.costs, true)
        end,
      },
      { field = "name", title = "function", kind = "name" },
    },
  })
end

---"cpu over 20 versions: 1.20 s → 1.31 s (+9.2%)".
---@param trend profkit.Trend
---@return string
function tables.headline(trend)
  local first, last = trend.totals[1], trend.totals[#trend.totals]
  return ("%s over %d versions: %s → %s (%s)"):format(
    trend.metric,
    #trend.versions,
    units.format(first, trend.unit),
    units.format(last, trend.unit),
    layout.signed_share(last - first, first)
  )
end

---The lines under the headline.
---@param trend profkit.Trend
---@return string[]
function tables.summary(trend)
  local labels = trend.labels
  local lines =
    { ("%s, from %s to %s"):format(text.plural(trend.runs, "run"), labels[1], labels[#labels]) }
  if trend.filters[1] then
    lines[2] = "filters: " .. table.concat(trend.filters, "; ")
  end
  local rule = "A change counts if it stands out from the noise, and is over %s%% of the total."
  table.insert(lines, rule:format(units.exact(trend.min_change)))
  return util.joined(lines, trend.notes)
end

---@param trend profkit.Trend
---@param options { sort?: string, limit: integer }
---@return profkit.Rows
function tables.shown(trend, options)
  local rows = tables.changes(trend)
  local key = options.sort
  if key == "version" then
    rows = rows:sort("place", "ascending")
  elseif key then
    rows = rows:sort(key)
  end
  return rows:limit(options.limit)
end

---@type profkit.Report
tables.report = {
  options = {
    sort = { argument = "COLUMN" },
    limit = { argument = "N", type = "integer", default = 20 },
  },
  rows = tables.shown --[[@as function]],
  run = function(subject, options, out)
    local trend = subject --[[@as profkit.Trend]]
    out:heading(tables.headline(trend), 2)
    out:text(table.unpack(tables.summary(trend)))
    out:table(tables.shown(trend, options))
    out:heading("The total, and the functions with the most self cost", 3)
    out:table(tables.costliest(trend, (options.limit + 1) // 2))
  end,
}

return tables
