--- The longest single calls, each with its arguments and the range that zooms in on it.

local in_words = require("profkit.reports.shared.arguments").in_words
local pk = require "profkit"
local spans_of = require "profkit.reports.shared.spans"
local time_columns = require "profkit.reports.shared.time_columns"

---@param has_one_thread boolean its column then makes way for the arguments
---@return table[]
local function columns_for(has_one_thread)
  return {
    { field = "duration", kind = "cost", unit = "ns" },
    { field = "name", title = "function", kind = "name" },
    { field = "thread", kind = "name", only = has_one_thread and "data" or nil },
    {
      field = "arguments",
      kind = "path",
      value = function(row)
        return row.arguments and in_words(row.arguments)
      end,
    },
    { field = "from", kind = "cost", unit = "ns", only = "data" },
    { field = "to", kind = "cost", unit = "ns", only = "data" },
    { field = "between", title = "--between", kind = "number" }, -- as such it is never shortened
  }
end

---@type profkit.Report
return {
  about = "the longest single calls, with their arguments",
  needs = { "spans" },
  options = {
    of = { about = "only the calls of these functions", argument = "SELECTOR" },
    limit = { about = "how many calls; 0 for all", argument = "N", type = "integer", default = 10 },
  },
  rows = function(profile, options)
    local spans, warnings = spans_of(profile, options.of)
    local durations = spans.duration ---@type profkit.Column
    local order, list, has_one_thread = (-durations):order(), {}, true
    for i = 1, options.limit > 0 and math.min(options.limit, #order) or #order do
      local place = order[i]
      local from, duration = spans.time[place], spans.duration[place]
      local arguments = spans.arguments[place]
      list[i] = {
        name = spans.fn[place].name,
        from = from,
        to = from + duration,
        duration = duration,
        thread = spans.labels[place].thread,
        arguments = arguments and next(arguments) and arguments or nil,
        between = time_columns.exactly(from) .. ".." .. time_columns.exactly(
          from + math.max(duration, 1)
        ),
      }
      has_one_thread = has_one_thread and list[i].thread == list[1].thread
    end
    local thread = has_one_thread and list[1] and list[1].thread
    return pk.rows(list, {
      profile = profile,
      noun = "calls",
      count = spans.count,
      warnings = warnings,
      columns = columns_for(has_one_thread),
      footnotes = {
        thread and ("These are all on the thread %s."):format(pk.text.quote(thread)) or nil,
      },
    })
  end,
}
