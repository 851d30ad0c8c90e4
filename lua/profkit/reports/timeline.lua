--- Cost over time: a chart for people, and rows for scripts.

local module = ...

local columns = require "profkit.reports.shared.time_columns"
local pk = require "profkit"

local BUCKETS, CHARTED_SERIES = 60, 10
local LEVEL = { field = "cost", title = "level", kind = "cost", estimated = "estimated" }

---@param profile profkit.Profile
---@param options table
---@param limit integer?
---@param peaks boolean?
---@return profkit.CostOverTime
local function over_time(profile, options, limit, peaks)
  if profile.duration and options.by and options.by ~= "function" then
    profile:rows("labels", { by = options.by }) -- says so if there is no such label
  end
  return profile:over_time {
    buckets = options.buckets or BUCKETS,
    by = options.by,
    inclusive = options.inclusive,
    limit = options.limit or limit,
    peaks = peaks,
  }
end

---@type profkit.Report
return {
  about = "cost over time, for each thread or top function",
  needs = { "time" },
  options = {
    by = {
      about = "a series for each function, or for each value of a label; the chart has threads if there are several",
      argument = "function|KEY",
    },
    inclusive = { about = "a function's series has its total, not its self cost" },
    buckets = { about = "how many steps of time", argument = "N", type = "integer" },
    limit = { about = "how many series; 0 for all", argument = "N", type = "integer" },
  },

  rows = function(profile, options)
    profile = profile:timed()
    local costs, list =
      over_time(profile, options, options.by == "function" and CHARTED_SERIES or 0), {}
    for _, series in ipairs(options.by and costs.series or { costs.all }) do
      for i, cost in ipairs(series) do
        table.insert(list, {
          from = costs.edges[i],
          to = costs.edges[i + 1],
          cost = cost,
          name = series.name,
          estimated = costs.estimated or nil,
        })
      end
    end
    return pk.rows(list, {
      profile = profile,
      noun = "buckets",
      columns = {
        columns.bound("from", profile),
        columns.bound("to", profile),
        costs.is_level and LEVEL or columns.cost,
        options.by and "name" or nil,
      },
      warnings = columns.warnings(profile, costs),
    })
  end,

  run = function(profile, options, out)
    profile = profile:timed()
    local chart = require(module .. ".chart")
    local labels = profile:labels()
    local has_threads = labels.thread
      and math.max(#labels.thread, #(labels.tid or {})) > 1
      and not options.inclusive
    options.by = options.by or has_threads and "thread" or "function"
    options.buckets = options.buckets
      or out.width and math.max((out.width - chart.MARGIN) * 5 // 6, 10)
    local costs = over_time(profile, options, CHARTED_SERIES, true)
    for _, warning in ipairs(columns.warnings(profile, costs)) do
      out:warn(warning)
    end
    chart.draw(profile, costs, options, out)
  end,
}
