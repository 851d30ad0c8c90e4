--- The longest single calls, each with its arguments and the range that zooms in on it.

local pk = require "profkit"
local spans_of = require "profkit.reports.shared.spans"
local time_columns = require "profkit.reports.shared.time_columns"

---As `file=a.ts data.size=12`.
---@param arguments table
---@param prefix string
---@return string
local function in_words(arguments, prefix)
  local words = {}
  for key, value in pairs(arguments) do
    local is_record = type(value) == "table" and not value[1]
    local word = is_record and in_words(value, prefix .. key .. ".")
      or prefix .. key .. "=" .. (type(value) == "string" and value or pk.json.encode(value))
    words[#words + 1] = word ~= "" and word or nil
  end
  table.sort(words, pk.text.precedes)
  return table.concat(words, " ")
end

local COLUMNS = {
  { field = "duration", kind = "cost", unit = "ns" },
  { field = "name", title = "function", kind = "name" },
  { field = "thread", kind = "name" },
  {
    field = "arguments",
    kind = "path",
    value = function(row)
      return row.arguments and in_words(row.arguments, "")
    end,
  },
  { field = "from", kind = "cost", unit = "ns", only = "data" },
  { field = "to", kind = "cost", unit = "ns", only = "data" },
  time_columns.between,
}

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
    local order, list = (-durations):order(), {}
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
    end
    return pk.rows(list, {
      profile = profile,
      noun = "calls",
      count = spans.count,
      warnings = warnings,
      columns = COLUMNS,
    })
  end,
}
