--- The phases of a run, each named after the function that marks it.

local module = ...

local columns = require "profkit.reports.shared.time_columns"
local pk = require "profkit"

local BUCKETS, FUNCTIONS = 200, 250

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
---@param previous profkit.Series?
---@return profkit.Series? series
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

---A time as `between` takes it, exactly.
---@param time integer ns
---@return string
local function exactly(time)
  for _, unit in ipairs { "s", "ms", "us" } do
    local factor = pk.units.factor(unit, "ns") --[[@as integer]]
    if time >= factor then
      return pk.units.exact(time % factor == 0 and time // factor or time / factor) .. unit
    end
  end
  return time .. "ns"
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
    local costs, list = round_buckets(profile, true), {}
    local mix = require(module .. ".mix").new(costs, round_buckets(profile, false))
    local starts =
      require(module .. ".cuts")(mix, options.limit > 0 and options.limit or math.maxinteger)
    local series, cost
    for i, first in ipairs(profile.total ~= costs.untimed and starts or {}) do
      local last = (starts[i + 1] or #costs.edges) - 1
      local row = {
        from = costs.edges[first],
        to = costs.edges[last + 1],
        cost = sum(costs.all, first, last),
      }
      series, cost = marker(costs, first, last, series)
      local fn = series and series.fn
      if #starts == 1 or not fn then
        fn = profile:rewrite({ between = row }):top(1)[1]
        cost = fn.total
      end
      local is_last = row.to > profile.duration
      row.between = ("%s..%s"):format(
        row.from > 0 and exactly(row.from) or "",
        is_last and "" or exactly(row.to)
      )
      row.name, row.file, row.line = fn and fn.name, fn and fn.file, fn and fn.line
      row.share, row.estimated = 100 * cost / row.cost, costs.estimated or nil
      list[i] = row
    end
    return pk.rows(list, {
      profile = profile,
      noun = "phases",
      warnings = columns.warnings(profile, costs),
      footnotes = { #list == 1 and "The mix of functions is steady throughout." or nil },
      columns = {
        columns.from,
        columns.to,
        columns.cost,
        { field = "name", title = "marked by", kind = "name" },
        { field = "share", title = "its share", kind = "percent" },
        {
          field = "between",
          title = "to zoom in",
          text = function(row)
            return "--between " .. row.between
          end,
        },
      },
    })
  end,
}
