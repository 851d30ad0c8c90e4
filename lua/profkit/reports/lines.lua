--- Cost by source line: as rows, or as the hottest lines in their source.

local module = ...

local caption = require "profkit.reports.shared.caption"
local pk = require "profkit"
local placed = require "profkit.reports.shared.placed"

local HOW_TO_RECORD = {
  perf = "compile with -g, and print it with `perf script -F +srcline --full-source-path`",
  callgrind = "compile with -g, and record without --dump-line=no",
  oprofile = "compile with -g, and print it with `opreport --debug-info --details`",
  pstats = "cProfile records none, but `py-spy record --format speedscope` does",
  gprof = "compile with -g, and record with perf or `valgrind --tool=callgrind` instead",
  cpuprofile = "record with `node --cpu-prof`, which writes them as positionTicks",
}
local FORMATS_WITH_LINES = "`profkit record` keeps them for Lua, as can perf (script -F +srcline),"
  .. " callgrind, pprof, py-spy (--format speedscope) and node --cpu-prof"

local LINE = { field = "line", kind = "number", only = "data" }
local NAME = {
  field = "name",
  title = "function",
  kind = "name",
  text = function(row)
    return row.inlined_in and ("%s (%s)"):format(row.name, row.inlined_in:match "[^/]*$")
      or row.name
  end,
  suffix = function(row)
    return row.inlined and " (inlined)" or nil
  end,
}
local WHERE = {
  field = "file",
  title = "where",
  kind = "path",
  text = function(row)
    return ("%s:%d"):format(row.file or "?", row.line)
  end,
}

---@param profile profkit.Profile
---@param options table
---@return profkit.Columns
local function lines_of(profile, options)
  local has_own, has_calls = profile:has_lines()
  if not (has_own or has_calls) and profile.total ~= 0 and #profile.filters == 0 then
    local advice = HOW_TO_RECORD[profile.format] or FORMATS_WITH_LINES
    error("lines: this profile does not say on which lines its cost fell; " .. advice, 0)
  end
  local needs_all = options.of ~= nil or (options.sort or "self") ~= "self"
  return profile:columns(
    "lines",
    { of = options.of, limit = not needs_all and options.limit or nil }
  )
end

---@param profile profkit.Profile
---@param lines profkit.Columns
---@param options table
---@return profkit.Rows
local function rows_of(profile, lines, options)
  local list, has_totals = {}, select(2, profile:has_lines())
  local is_in_order = (options.sort or "self") == "self" and options.limit > 0
  for i = 1, is_in_order and math.min(options.limit, lines.count) or lines.count do
    list[i] = {
      file = lines.file[i],
      line = lines.line[i],
      name = lines.fn[i].name,
      inlined_in = lines.fn[i].file ~= lines.file[i] and lines.fn[i].file or nil,
      inlined = profile:is_inlined(lines.fn[i]) or nil,
      self = lines.self[i],
      self_estimated = profile.self_estimated or nil,
      total = has_totals and lines.total[i] or nil,
      estimated = has_totals and lines.estimated[i] or nil,
    }
  end
  local notes, warnings, footnotes = {}, {}, {}
  if options.of ~= nil then
    local words = type(options.of) == "string" and options.of or "the selector"
    local matched = profile:functions():where(options.of)
    notes[1] = ("%s: %s"):format(words, pk.text.plural(#matched, "function"))
    warnings[1] = #matched == 0 and matched.warnings[#matched.warnings] or nil
  end
  if lines.without_line ~= 0 then
    footnotes[1] = caption.cost(profile, lines.without_line) .. " has no line."
  end
  if options.of ~= nil and not has_totals then
    table.insert(
      footnotes,
      "The profile does not say from which lines calls were made: see the report callees."
    )
  end
  local rows = pk.rows(list, {
    profile = profile,
    noun = "lines",
    omit_zeros = true,
    count = lines.count_without_limit,
    notes = notes,
    warnings = warnings,
    footnotes = footnotes,
    extra = { without_line = lines.without_line },
    columns = has_totals and { "self", "total", WHERE, LINE, NAME }
      or { "self", WHERE, LINE, NAME },
  })
  return (options.sort and rows:sort(options.sort) or rows):limit(options.limit)
end

---@param profile profkit.Profile
---@param options table
---@param out profkit.Out
local function run(profile, options, out)
  profile = placed(profile)
  local lines = lines_of(profile, options)
  local rows = rows_of(profile, lines, options)
  local hot = table.move(rows, 1, #rows, 1, {})
  if options.of ~= nil and select(2, profile:has_lines()) then
    -- In a few functions, the lines that make costly calls matter as much as the busy ones.
    local calling = rows_of(profile, lines, { sort = "total", limit = options.limit })
    table.move(calling, 1, #calling, #hot + 1, hot)
  end
  out:rows(rows)
  require(module .. ".listing")(profile, lines, hot, options, out)
end

---@type profkit.Report
return {
  about = "cost by source line, and the hottest lines in their source with their calls",
  needs = { "lines" },
  options = {
    of = { about = "only these functions", argument = "SELECTOR" },
    limit = { about = "how many lines; 0 for all", argument = "N", type = "integer", default = 20 },
    context = {
      about = "lines of source around each",
      argument = "N",
      type = "integer",
      default = 2,
    },
    source = { about = "source is read only from under here", argument = "DIR", default = "." },
    source_map = {
      about = "look for paths under FROM in TO, itself under --source",
      argument = "FROM=TO",
      many = true,
    },
  },
  rows = function(profile, options)
    profile = placed(profile)
    return rows_of(profile, lines_of(profile, options), options)
  end,
  run = run,
}
