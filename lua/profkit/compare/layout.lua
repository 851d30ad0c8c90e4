--- How a comparison is shown as a table.

local Rows = require "profkit.output.rows"
local places = require "profkit.output.places"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local layout = {}

layout.EXACT = "With one run a side, noise between runs is unknown: counters are taken as exact."
layout.USUAL_NOISE = "With one run a side, noise between runs is unknown: only what no usual noise "
  .. "explains can fail."
layout.NORMALIZED = "Shares are compared: every run is scaled to the base's mean total."

---"+12 ms".
---@param cost number
---@param unit string
---@return string
function layout.signed(cost, unit)
  return (cost > 0 and "+" or "") .. units.format(cost, unit)
end

---"+12.5%".
---@param cost number
---@param whole number
---@return string
function layout.signed_share(cost, whole)
  return (cost > 0 and whole ~= 0 and "+" or "") .. units.percent(cost, math.abs(whole))
end

local SIZE_WORDS = { slower = "larger", faster = "smaller" }

---The word for a status: bytes are "larger" or "smaller", not "slower" or "faster".
---@param status string
---@param unit string
---@return string
function layout.word(status, unit)
  return unit == "bytes" and SIZE_WORDS[status] or status
end

---The margin of error: a change smaller than it may be chance.
---@param figures profkit.Change
---@return number?
local function margin_of(figures)
  if figures.base == 0 and figures.new == 0 then
    return nil
  end
  return figures.high
    and math.abs((figures.change > 0 and figures.low or figures.high) - figures.change)
end

---@param figures profkit.Change
---@param unit string
---@return string?
local function margin_text(figures, unit)
  local margin = margin_of(figures) or 0
  return margin > 0 and "±" .. units.format(margin, unit) or nil
end

---@param diff profkit.Diff
---@param metric profkit.Metric
---@return string[]
function layout.notes(diff, metric)
  local method = "A change counts only if it stands out from the noise between runs."
  if diff.runs.base == 1 and diff.runs.new == 1 then
    local basis = "every difference counts"
    if metric.kind == "sampled" and metric.period then
      basis = "only sampling error is allowed for"
    end
    method = "With one run a side, noise between runs is unknown: " .. basis .. "."
    method = metric.kind == "exact" and layout.EXACT or method
  elseif diff.runs.base == 1 or diff.runs.new == 1 then
    method =
      "One side has a single run, so its noise is unknown, and is taken to be like the other's."
  end
  local notes = { method }
  if diff.normalized then
    table.insert(notes, layout.NORMALIZED)
  end
  for _, outlier in ipairs(diff.outliers) do
    local note =
      "Set aside as an outlier: %s run %d%s, whose total is %s times the median of its side."
    local source = outlier.source and (" (%s)"):format(outlier.source) or ""
    table.insert(notes, note:format(outlier.side, outlier.run, source, units.count(outlier.factor)))
  end
  return notes
end

---@param diff profkit.Diff
---@param limit integer 0 for all
---@return profkit.Rows
function layout.rows(diff, limit)
  local function inclusive(field, only)
    return { field = field, kind = "cost", inclusive = true, estimated = "estimated", only = only }
  end
  local list, uses = diff._ranking:first(limit), {}
  for _, row in ipairs(list) do
    uses[row.name] = (uses[row.name] or 0) + 1
  end
  return Rows.new(list, {
    profile = diff._sides.new,
    count = diff._ranking.count,
    noun = "functions",
    notes = diff.notes,
    extra = util.merged(diff.total, { runs = diff.runs, notes = diff.notes }),
    columns = {
      {
        field = "status",
        text = function(row)
          return layout.word(row.status, diff.unit)
        end,
      },
      { field = "base", kind = "cost", estimated = "self_estimated" },
      { field = "new", kind = "cost", estimated = "self_estimated" },
      { field = "change", kind = "cost", signed = true, estimated = "self_estimated" },
      {
        field = "noise",
        kind = "cost",
        only = "people",
        value = margin_of,
        text = function(row)
          return margin_text(row, diff.unit)
        end,
      },
      {
        field = "share",
        title = "of base",
        kind = "percent",
        only = "people",
        value = function(row)
          return diff.total.base ~= 0 and 100 * (row.change / math.abs(diff.total.base)) or nil
        end,
        text = function(row)
          return layout.signed_share(row.change, diff.total.base)
        end,
      },
      { field = "low", kind = "cost", only = "data" },
      { field = "high", kind = "cost", only = "data" },
      inclusive("base_total", "data"),
      inclusive("new_total", "data"),
      util.merged(inclusive "change_total", { title = "inclusive", signed = true }),
      {
        field = "calls",
        kind = "count",
        only = "people",
        value = function(row)
          return row.change_calls
        end,
        text = function(row)
          if (row.change_calls or 0) ~= 0 and diff.metric ~= "calls" then
            return units.count(row.base_calls) .. " → " .. units.count(row.new_calls)
          end
        end,
      },
      {
        field = "name",
        title = "function",
        kind = "name",
        text = function(row)
          return row.name .. (row.was and (" (was %s)"):format(row.was) or "")
        end,
      },
      {
        field = "where",
        kind = "path",
        only = "people",
        value = function(row)
          return (uses[row.name] or 0) > 1 and places.of(row) or nil
        end,
      },
      { field = "was", only = "data" },
      { field = "file", only = "data" },
      { field = "estimated", only = "data" },
      {
        field = "path",
        only = "data",
        value = function(row)
          return row.path and table.concat(row.path, ";")
        end,
      },
      { field = "base_calls", kind = "count", only = "data" },
      { field = "new_calls", kind = "count", only = "data" },
      inclusive("low_total", "data"),
      inclusive("high_total", "data"),
    },
  })
end

---"cpu: 2.31 s → 2.60 s, +290 ms ±120 ms (+12.6%), slower".
---@param diff profkit.Diff
---@param total profkit.Change
---@return string
function layout.headline(diff, total)
  local unit = diff.unit
  local word = total.status ~= "same" and layout.word(total.status, unit)
    or total.change == 0 and "the same"
    or "within the noise"
  local margin = margin_text(total, unit)
  return ("%s: %s → %s, %s%s (%s), %s"):format(
    diff.metric,
    units.format(total.base, unit),
    units.format(total.new, unit),
    layout.signed(total.change, unit),
    margin and " " .. margin or "",
    layout.signed_share(total.change, total.base),
    word
  )
end

---@param options table
---@return profkit.Rows
local function shown_rows(_, options)
  local diff, key = options.diff, options.sort
  local rows
  if key then
    rows = diff:rows()
    for _, column in ipairs(rows:about().columns) do
      if column.title and (key == column.title or key == column.title:gsub(" ", "-")) then
        key = column.field
      end
    end
    rows = rows:sort(key):limit(options.limit)
  else
    rows = layout.rows(diff, options.limit)
  end
  for _, row in ipairs(options.as == "json" and rows or {}) do
    rawset(row, "path", row.path) -- a long one is made on demand
  end
  return rows
end

---@type profkit.Report
layout.report = {
  options = {
    diff = { hidden = true },
    sort = { argument = "COLUMN" },
    limit = { argument = "N", type = "integer", default = 20 },
  },
  rows = shown_rows,
  run = function(profile, options, out)
    local diff, rows, paths = options.diff, shown_rows(profile, options), {}
    local sides, lines = diff._sides, {}
    local filters =
      { base = table.concat(sides.base.filters, "; "), new = table.concat(sides.new.filters, "; ") }
    for i, name in ipairs { "base", "new" } do
      lines[i] = ("%s: %s%s%s"):format(
        name,
        text.plural(diff.runs[name], "run"),
        sides[name].source and ", " .. sides[name].source or "",
        filters.base ~= filters.new and filters[name] ~= "" and (" (%s)"):format(filters[name])
          or ""
      )
    end
    if filters.base == filters.new and filters.new ~= "" then
      table.insert(lines, "filters: " .. filters.new)
    end
    out:heading(layout.headline(diff, diff.total), 2)
    out:text(table.unpack(util.joined(lines, diff.notes)))
    out:table(rows)
    local estimate = (sides.new.shape == "graph" or sides.new.estimated) and "~" or ""
    for _, row in ipairs(rows) do
      if row.via then
        local amount = layout.signed(row.path_change, diff.unit)
        table.insert(paths, ("%s%s by way of %s"):format(estimate, amount, row.via))
      end
    end
    if #paths > 0 then
      out:heading("The call path that grew most, for each regression", 3)
      out:list(paths)
    end
  end,
}

return layout
