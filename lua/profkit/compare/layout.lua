--- How a comparison is shown as a table.

local Rows = require "profkit.output.rows"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local layout = {}

local PATH_FRAMES = 6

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

---@param figures { change: number, low?: number, high?: number }
---@param unit string
---@return string?
local function margin_text(figures, unit)
  local margin = figures.high and figures.high - figures.change or 0
  return margin > 0 and "±" .. units.format(margin, unit) or nil
end

---The end of a regression's call path.
---@param row table
---@return string
function layout.path(row)
  local first = math.max(#row.path - PATH_FRAMES + 1, 1)
  local names = util.map(table.move(row.path, first, #row.path, 1, {}), function(name)
    return text.shorten(text.printable(name), 60, 0.6)
  end)
  return (first > 1 and "… → " or "") .. table.concat(names, " → ")
end

---@param diff profkit.Diff
---@param metric profkit.Metric
---@param normalized boolean?
---@return string[]
function layout.notes(diff, metric, normalized)
  local method = "A change counts only if it stands out from the noise between runs."
  if diff.runs.base == 1 and diff.runs.new == 1 then
    local basis = "every difference counts"
    if metric.kind == "exact" then
      basis = "counters are taken as exact"
    elseif metric.kind == "sampled" and metric.period then
      basis = "only sampling error is allowed for"
    end
    method = "With one run a side, noise between runs is unknown: " .. basis .. "."
  elseif diff.runs.base == 1 or diff.runs.new == 1 then
    method =
      "One side has a single run, so its noise is unknown, and is taken to be like the other's."
  end
  return {
    method,
    normalized and "Shares are compared: every run is scaled to the base's mean total." or nil,
  }
end

---@param diff profkit.Diff
---@param list table[]
---@return profkit.Rows
function layout.rows(diff, list)
  local function inclusive(field, more)
    return util.merged(
      { field = field, kind = "cost", inclusive = true, estimated = "estimated", only = "data" },
      more
    )
  end
  local change_total = inclusive("change_total", { title = "inclusive", signed = true })
  change_total.only = nil
  return Rows.new(list, {
    profile = diff.new,
    noun = "functions",
    notes = diff.notes,
    extra = util.merged(diff.total, { runs = diff.runs, notes = diff.notes }),
    columns = {
      { field = "status" },
      { field = "base", kind = "cost", estimated = "self_estimated" },
      { field = "new", kind = "cost", estimated = "self_estimated" },
      { field = "change", kind = "cost", signed = true, estimated = "self_estimated" },
      {
        field = "noise",
        kind = "cost",
        only = "people",
        text = function(row)
          return margin_text(row, diff.unit)
        end,
      },
      {
        field = "share",
        title = "of base",
        kind = "percent",
        only = "people",
        text = function(row)
          return layout.signed_share(row.change, diff.total.base)
        end,
      },
      { field = "low", kind = "cost", only = "data" },
      { field = "high", kind = "cost", only = "data" },
      inclusive "base_total",
      inclusive "new_total",
      change_total,
      {
        field = "name",
        title = "function",
        kind = "name",
        text = function(row)
          return row.name .. (row.was and (" (was %s)"):format(row.was) or "")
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
    },
  })
end

---@param diff profkit.Diff
---@return string
local function verdict(diff)
  local total, unit = diff.total, diff.unit
  local word = total.status ~= "same" and total.status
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
  local rows = options.diff:rows()
  return (options.sort and rows:sort(options.sort) or rows):limit(options.limit)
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
    local function side(name)
      return ("%s: %s%s"):format(
        name,
        text.plural(diff.runs[name], "run"),
        diff[name].source and ", " .. diff[name].source or ""
      )
    end
    local filters = diff.new.filters[1] and "filters: " .. table.concat(diff.new.filters, "; ")
    out:heading(verdict(diff), 2)
    out:text(table.unpack(util.joined({ side "base", side "new", filters }, diff.notes)))
    out:table(rows)
    for _, row in ipairs(rows) do
      local estimate = (diff.new.shape == "graph" or diff.new.estimated) and "~" or ""
      paths[#paths + 1] = row.path
        and ("%s%s by way of %s"):format(
          estimate,
          layout.signed(row.path_change, diff.unit),
          layout.path(row)
        )
    end
    if #paths > 0 then
      out:heading("The call path that grew most, for each regression", 3)
      out:list(paths)
    end
  end,
}

return layout
