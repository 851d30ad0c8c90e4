--- The phases of a run, each named after the function that marks it.

local module = ...

local columns = require "profkit.reports.shared.time_columns"
local phases_of_level = require(module .. ".levels")
local pk = require "profkit"

local BUCKETS, FUNCTIONS = 200, 250

local BETWEEN = {
  field = "between",
  title = "to zoom in",
  text = function(row)
    return "--between " .. row.between
  end,
}

---@param costs number[]
---@param first integer
---@param last integer
---@return number
local function sum(costs, first, last)
  local total = 0
  for i = first, last do
    total = total + costs[i]
  end
  return total
end

local NAMELESS = { ["(anonymous)"] = true, ["[unknown]"] = true, ["???"] = true, [""] = true }

---The function whose share of a phase most exceeds its share of the rest of the run. One that has no
---name, or that marks the phase before, says little, and counts for half.
---@param costs profkit.CostOverTime
---@param first integer
---@param last integer
---@param previous profkit.TimeSeries?
---@return profkit.TimeSeries? series
---@return number cost its total in the phase
local function marker(costs, first, last, previous)
  local inside = sum(costs.all, first, last)
  local outside = sum(costs.all, 1, #costs.all) - inside
  local best, best_cost, most = nil, 0, 0
  for _, series in ipairs(costs.series) do
    local cost = sum(series, first, last)
    local excess = cost / inside - (series.cost - cost) / outside
    if series == previous or NAMELESS[series.name] then
      excess = excess / 2
    end
    -- Callers come first, and say more about a phase than what they call: near ties go to them.
    if excess > most * 1.03 then
      best, best_cost, most = series, cost, excess
    end
  end
  return best, best_cost
end

---Buckets that end at round times, so that the ranges of phases are short to type.
---@param profile profkit.Profile
---@param inclusive boolean
---@return profkit.CostOverTime
local function round_buckets(profile, inclusive)
  local whole = profile:over_time { buckets = 1 }
  local step = math.max((whole.edges[2] - whole.edges[1]) // BUCKETS, 1)
  local power = math.tointeger(10 ^ math.max(#tostring(step) - 2, 0))
  return profile:over_time {
    step = step // power * power,
    by = "function",
    inclusive = inclusive,
    limit = FUNCTIONS,
  }
end

---@param profile profkit.Profile
---@param self_costs profkit.CostOverTime
---@param limit integer
---@return table[]
local function phases_of_mix(profile, self_costs, limit)
  local costs, list = round_buckets(profile, true), {}
  local starts = require(module .. ".cuts")(require(module .. ".mix").new(costs, self_costs), limit)
  local series, cost
  for i, first in ipairs(profile.total ~= costs.untimed and starts or {}) do
    local last = (starts[i + 1] or #costs.edges) - 1
    local row =
      { from = costs.edges[first], to = costs.edges[last + 1], cost = sum(costs.all, first, last) }
    series, cost = marker(costs, first, last, series)
    local fn = series and series.fn
    if #starts == 1 or not fn then
      local is_all = #starts == 1 and costs.untimed == 0
      fn = (is_all and profile or profile:rewrite { between = row }):top(1)[1]
      cost = fn.total
    end
    row.name, row.file, row.line = fn.name, fn.file, fn.line
    list[i], row.share = row, 100 * cost / row.cost
  end
  return list
end

---A spike may be too short to be a phase.
---@param profile profkit.Profile
---@return string?
local function highest_level(profile)
  local costs = profile:over_time { buckets = 1, by = "function", limit = 1, peaks = true }
  local highest, most = costs.all[1], costs.series[1]
  return highest > 0
      and most
      and ("The level is highest by %s: %s, of which %s has %s."):format(
        profile:format_time(costs.moments[1]),
        pk.units.format(highest, profile.unit),
        pk.text.printable(most.name),
        pk.units.percent(most[1], highest)
      )
    or nil
end

---@type profkit.Report
return {
  about = "where the mix of functions changes, and the function that marks each phase",
  needs = { "time" },
  options = {
    limit = {
      about = "the most phases; 0 for any number",
      argument = "N",
      type = "integer",
      default = 12,
    },
  },
  rows = function(profile, options)
    profile = profile:timed()
    local limit = options.limit > 0 and options.limit or math.maxinteger
    local costs = round_buckets(profile, false)
    local list = costs.is_level and phases_of_level(costs, limit)
      or phases_of_mix(profile, costs, limit)
    for _, row in ipairs(list) do
      local is_last = row.to > profile.duration
      row.between = ("%s..%s"):format(
        row.from > 0 and columns.exactly(row.from, profile.time_unit) or "",
        is_last and "" or columns.exactly(row.to, profile.time_unit)
      )
      row.estimated = costs.estimated or nil
    end
    local growth =
      { field = "cost", title = "growth", kind = "cost", signed = true, estimated = "estimated" }
    local shown = {
      columns.bound("from", profile),
      columns.bound("to", profile),
      columns.cost,
      { field = "name", title = "marked by", kind = "name" },
      { field = "share", title = "its share", kind = "percent" },
      BETWEEN,
    }
    if costs.is_level then
      shown[3] = growth
      table.insert(shown, 4, { field = "level", kind = "cost" })
    end
    return pk.rows(list, {
      profile = profile,
      noun = "phases",
      warnings = columns.warnings(profile, costs),
      footnotes = {
        costs.is_level and highest_level(profile)
          or #list == 1 and not costs.is_level and "The mix of functions is steady throughout."
          or nil,
      },
      columns = shown,
    })
  end,
}
