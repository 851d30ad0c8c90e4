--- What profkit's callgrind and pprof exports say that those formats have no place for, in lines
--- that other readers pass over. docs/formats.md lists them. Users have saved files with these very
--- words, so the words that are read must not change.

local units = require "profkit.base.units"

local dialect = {}

---@alias profkit.DialectFlag "flat"|"uncounted"|"estimated"|"self_estimated"

---A metric as a file holds it. In callgrind, `event` is its name as one word.
---@class profkit.DialectMetric: profkit.Metric
---@field event? string

---@param numeral string?
---@return number?
local function as_period(numeral)
  local period = tonumber(numeral)
  return period and period > 0 and period < math.huge and period or nil
end

-- A flag is its name, the start of its line, and then words for people, which are not read.
local FORMATS = {
  -- Each line is the value of a `desc:` header.
  callgrind = {
    note = "profkit: ",
    flags = {
      { "flat", "Shape: flat", "" },
      { "uncounted", "Call counts: unknown", ", and written as 1" },
      { "estimated", "Inclusive costs: estimated", ", in whole or in part" },
      { "self_estimated", "Self costs: estimated", "" },
    },
    write_metric = function(metric)
      local period = metric.period and units.exact(metric.period) or "unknown"
      local form, waits =
        "Metric %s: unit=%s kind=%s period=%s waits=%s name=", metric.waits and "yes" or "no"
      return form:format(metric.event, metric.unit, metric.kind, period, waits) .. metric.name
    end,
    read_metric = function(line)
      local event, unit, kind, period, waits, name =
        line:match "^Metric (%S+): unit=(%a+) kind=(%a+) period=(%S+) waits=(%a+) name=(.*)"
      local metric = { name = name, unit = unit, kind = kind, period = as_period(period) }
      metric.waits = waits == "yes" or nil
      return event and metric, event
    end,
  },
  -- Each line is a comment. pprof shows those above its reports, unless they start with #.
  pprof = {
    note = "#profkit: ",
    flags = {
      { "flat", "profkit: flat:", " callers are not known" },
      {
        "estimated",
        "profkit: estimated:",
        " the stacks, and so cum, are apportioned from a call graph",
      },
      {
        "self_estimated",
        "profkit: self_estimated:",
        " filters chose among those stacks, so flat is too",
      },
    },
    write_metric = function(metric)
      local period = metric.period and units.exact(metric.period) or ""
      return ("#profkit kind=%s period=%s metric="):format(metric.kind, period) .. metric.name
    end,
    read_metric = function(line)
      local kind, period, name = line:match "^#profkit kind=(%a+) period=(%S*) metric=(.*)"
      return kind and { name = name, kind = kind, period = as_period(period) }
    end,
  },
}

---The lines of an export's header.
---@param format "callgrind"|"pprof"
---@param metrics profkit.DialectMetric[]
---@param flags table<profkit.DialectFlag, boolean>
---@param notes string[] from `p:notes()`
---@return string[]
function dialect.write(format, metrics, flags, notes)
  local words, lines = FORMATS[format], {}
  for i, metric in ipairs(metrics) do
    lines[i] = words.write_metric(metric)
  end
  for _, flag in ipairs(words.flags) do
    lines[#lines + 1] = flags[flag[1]] and flag[2] .. flag[3] or nil
  end
  for _, note in ipairs(notes) do
    lines[#lines + 1] = words.note .. note
  end
  return lines
end

---What one such line says: a flag; "note" and its text; "metric", the metric and its event; or nothing.
---@param format "callgrind"|"pprof"
---@param line string
---@return profkit.DialectFlag|"note"|"metric"|nil, any, string?
function dialect.read(format, line)
  local words = FORMATS[format]
  if line:sub(1, #words.note) == words.note then
    return "note", line:sub(#words.note + 1)
  end
  for _, flag in ipairs(words.flags) do
    if line:sub(1, #flag[2]) == flag[2] then
      return flag[1]
    end
  end
  local metric, event = words.read_metric(line)
  return metric and "metric", metric, event
end

---The words of the comments in the body of a callgrind file, in the order of `pk_comment_word` in
---csrc/formats/callgrind/writer.h. A large file has many, so the loop there puts in their numbers.
-- stylua: ignore
dialect.COMMENT_WORDS = {
  "#profkit", "defined", "calls", "figures", "uncounted", "counted", "measured", "estimated", "-",
}
local MARK, DEFINED, CALLS, FIGURES, UNCOUNTED, _, _, ESTIMATED =
  table.unpack(dialect.COMMENT_WORDS)

---Reads such a comment.
---@param line string
---@return "defined"|"calls"|"figures"|nil, table?
function dialect.read_comment(line)
  local words = {}
  for word in (line:match("^" .. MARK .. " (.*)") or ""):gmatch "[^ \t]+" do
    words[#words + 1] = word
  end
  if words[1] == DEFINED then
    return "defined",
      { id = words[2] or "", line = tonumber(words[3]), column = tonumber(words[4]) }
  elseif words[1] == CALLS then
    return "calls", { uncounted = words[2] == UNCOUNTED, estimated = words[3] == ESTIMATED }
  elseif words[1] == FIGURES then
    return "figures",
      {
        calls = tonumber(words[2]),
        primitive_calls = tonumber(words[3]),
        estimated = words[4] == ESTIMATED,
        totals = table.move(words, 5, #words, 1, {}),
      }
  end
end

return dialect
