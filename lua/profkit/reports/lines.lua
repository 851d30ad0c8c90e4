--- Self cost by source line: as rows, or as the hottest lines in their source.

local expand_tabs = require "profkit.reports.shared.expand_tabs"
local pk = require "profkit"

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

---Every line that has a cost in the selected functions, the hottest first.
---@param profile profkit.Profile
---@param options table
---@return profkit.Rows
local function all_lines(profile, options)
  local picks = options.of ~= nil and pk.selector(options.of)
  local list, matched, unplaced, has_lines = {}, 0, 0, false
  local fn, files ---@type profkit.Function?, table<string, table<integer, table>>|false
  for sample in profile:samples { order = "function", reuse = true } do
    local file, line, cost = sample.file, sample.line, sample.cost
    if sample.fn ~= fn then
      fn, files = sample.fn, (not picks or picks(sample.fn)) and {}
      matched = matched + (files and 1 or 0)
    end
    has_lines = has_lines or line ~= nil
    if files and line and cost ~= 0 then
      local lines = files[file or ""] or {}
      files[file or ""] = lines
      if not lines[line] then
        lines[line] = { file = file, line = line, name = sample.fn.name, self = 0 }
        list[#list + 1] = lines[line]
        if profile.self_estimated then
          lines[line].self_estimated = true
        end
      end
      lines[line].self = lines[line].self + cost
    elseif files then
      unplaced = unplaced + cost
    end
  end
  if not has_lines and profile.total ~= 0 and #profile.filters == 0 then
    local advice = HOW_TO_RECORD[profile.format] or FORMATS_WITH_LINES
    error("lines: this profile does not say on which lines its cost fell; " .. advice, 0)
  end
  local words = type(options.of) == "string" and options.of or "the selector"
  local amount = ("%s (%s)"):format(
    pk.units.format(unplaced, profile.unit),
    pk.units.percent(unplaced, profile.percent_base)
  )
  return pk.rows(list, {
    profile = profile,
    noun = "lines",
    notes = {
      picks and ("%s: %s with self cost"):format(words, pk.text.plural(matched, "function")) or nil,
    },
    warnings = {
      picks and matched == 0 and pk.text.quote(words) .. " matches no function with self cost"
        or nil,
    },
    footnotes = { unplaced ~= 0 and amount .. " has no line." or nil },
    extra = { without_line = unplaced },
    columns = {
      "self",
      {
        field = "file",
        title = "where",
        kind = "path",
        text = function(row)
          return ("%s:%d"):format(row.file or "?", row.line)
        end,
      },
      { field = "line", kind = "number", only = "data" },
      { field = "name", title = "function", kind = "name" },
    },
  }):sort "self"
end

---@param rows profkit.Rows
---@param options table
---@return profkit.Rows
local function shown_rows(rows, options)
  return (options.sort and rows:sort(options.sort) or rows):limit(options.limit)
end

---The hot lines of one file with their context, each after its cost.
---@param profile profkit.Profile
---@param source string[]
---@param costs table<integer, number>
---@param hot table[]
---@param context integer
---@return string[]
local function annotated(profile, source, costs, hot, context)
  local shown, lines, previous = {}, {}, nil
  for _, row in ipairs(hot) do
    for number = math.max(row.line - context, 1), math.min(row.line + context, #source) do
      shown[number] = true
    end
  end
  for number, code in ipairs(source) do
    if shown[number] then
      local cost = costs[number]
      local amount = cost
          and (profile.self_estimated and "~" or "") .. pk.units.format(cost, profile.unit)
        or ""
      if previous and previous < number - 1 then
        lines[#lines + 1] = ("%27s"):format "..."
      end
      lines[#lines + 1] = ("%13s %6s %6d  "):format(
        amount,
        cost and pk.units.percent(cost, profile.percent_base) or "",
        number
      ) .. expand_tabs(code, 8)
      previous = number
    end
  end
  return lines
end

---@param profile profkit.Profile
---@param options table
---@param out profkit.Out
local function annotate(profile, options, out)
  local rows = all_lines(profile, options)
  local hottest = shown_rows(rows, options)
  local sources, files, order = pk.sources(options.source, options.source_map), {}, {}
  local _, recorded = pk.system.inspect(profile.sources[1] or "")
  for _, row in ipairs(hottest) do
    if row.file and not files[row.file] then
      local source, modified = sources:lines(row.file)
      files[row.file] = { source = source or {}, hot = {}, costs = {}, total = 0 }
      order[#order + 1] = row.file
      if modified and recorded and modified > recorded then
        out:warn(row.file .. " is newer than the profile, so its lines may have moved")
      end
    end
    local file = files[row.file]
    if file and file.source[row.line] then
      table.insert(file.hot, row)
    end
  end
  for _, row in ipairs(rows) do
    local file = files[row.file]
    if file then
      file.costs[row.line] = (file.costs[row.line] or 0) + row.self
      file.total = file.total + row.self
    end
  end
  out:rows(hottest)
  local missing = 0
  for _, path in ipairs(order) do
    local file = files[path]
    if #file.hot > 0 then
      out:heading(
        ("%s: %s (%s)"):format(
          path,
          pk.units.format(file.total, profile.unit),
          pk.units.percent(file.total, profile.percent_base)
        ),
        2
      )
      out:verbatim(annotated(profile, file.source, file.costs, file.hot, options.context))
    end
    missing = missing + (#file.hot == 0 and 1 or 0)
  end
  if missing > 0 then
    out:text(
      ("No source for %s under %s: see --source and --source-map."):format(
        pk.text.plural(missing, "file"),
        options.source
      )
    )
  end
end

---@type profkit.Report
return {
  about = "self cost by source line, and the hottest lines in their source",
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
    return shown_rows(all_lines(profile, options), options)
  end,
  run = annotate,
}
