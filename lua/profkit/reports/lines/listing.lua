--- The hottest lines in their source, each with its costs and the calls that were made from it.

local caption = require "profkit.reports.shared.caption"
local expand_tabs = require "profkit.reports.shared.expand_tabs"
local pk = require "profkit"

local MOST_CALLS = 5 -- under one line

---@class profkit.ListedFile
---@field path string
---@field source string[]
---@field shown table<integer, true> by line, as are the rest
---@field figures table<integer, { self: number, total: number, estimated: boolean? }>
---@field calls table<integer, table[]>
---@field cost number

---@param profile profkit.Profile
---@param cost number?
---@param is_estimate boolean?
---@return string
local function amount(profile, cost, is_estimate)
  if not cost or cost == 0 then
    return (" "):rep(20)
  end
  local figure = (is_estimate and "~" or "") .. pk.units.format(cost, profile.unit)
  local padding = (" "):rep(13 - pk.text.width(figure))
  return ("%s%s %6s"):format(padding, figure, pk.units.percent(cost, profile.percent_base))
end

---@param profile profkit.Profile
---@param calls table[]
---@param indent string that of their line
---@param lines string[]
local function add_calls(profile, calls, indent, lines)
  calls = pk.rows(calls, { columns = { "total" } }):sort "total"
  for _, call in ipairs(calls:limit(MOST_CALLS)) do
    local count = call.calls and (" (%s)"):format(pk.text.plural(call.calls, "call")) or ""
    local figures = amount(profile) .. amount(profile, call.total, call.estimated)
    table.insert(lines, ("%s %6s  %s→ %s%s"):format(figures, "", indent, call.name, count))
  end
  if #calls > MOST_CALLS then
    table.insert(lines, ("%49s%s→ and %d more"):format("", indent, #calls - MOST_CALLS))
  end
end

---@param profile profkit.Profile
---@param file profkit.ListedFile
---@param has_totals boolean
---@return string[]
local function annotated(profile, file, has_totals)
  local lines, previous = { has_totals and ("%13s%20s"):format("self", "total") or nil }, nil
  for number, code in ipairs(file.source) do
    if file.shown[number] then
      local own = file.figures[number] or {}
      local figures = amount(profile, own.self, profile.self_estimated)
        .. (has_totals and amount(profile, own.total, own.estimated) or "")
      if previous and previous < number - 1 then
        table.insert(lines, (" "):rep(has_totals and 44 or 24) .. "...")
      end
      code = expand_tabs(code, 8)
      table.insert(lines, ("%s %6d  %s"):format(figures, number, code))
      add_calls(profile, file.calls[number] or {}, code:match "^ *" .. "  ", lines)
      previous = number
    end
  end
  return lines
end

---The files of some rows, with the lines around each row marked to be shown.
---@param profile profkit.Profile
---@param hot table[]
---@param sources profkit.Sources
---@param options table
---@param out profkit.Out
---@return table<string|integer, profkit.ListedFile> # in order, and by path
local function open_files(profile, hot, sources, options, out)
  local files, newer = {}, {}
  local _, recorded = pk.system.inspect(profile.sources[1] or "")
  for _, row in ipairs(hot) do
    if row.file and not files[row.file] then
      local source, modified = sources:lines(row.file)
      files[row.file] =
        { path = row.file, source = source or {}, shown = {}, figures = {}, calls = {}, cost = 0 }
      table.insert(files, files[row.file])
      if modified and recorded and modified > recorded then
        table.insert(newer, row.file)
      end
    end
    local file = files[row.file]
    if file and file.source[row.line] then
      for line = math.max(row.line - options.context, 1), math.min(row.line + options.context, #file.source) do
        file.shown[line] = true
      end
    end
  end
  if newer[1] then
    local others = newer[2] and (" (and %s)"):format(pk.text.plural(#newer - 1, "other file")) or ""
    out:warn(newer[1] .. others .. " is newer than the profile, so its lines may have moved")
  end
  return files
end

---Several functions may share a line, as a closure does with the call that it is passed to. Their
---totals may overlap, so the line shows the largest.
---@param profile profkit.Profile
---@param files table<string|integer, profkit.ListedFile>
---@param lines profkit.Columns
---@param calls profkit.Columns
local function add_figures(profile, files, lines, calls)
  for i = 1, lines.count do
    local file, line = files[lines.file[i]], lines.line[i]
    if file then
      local own = file.figures[line] or { self = 0, total = lines.total[i] }
      own.estimated = lines.estimated[i] or file.figures[line] ~= nil
      own.self, file.cost = own.self + lines.self[i], file.cost + lines.self[i]
      own.total, file.figures[line] = math.max(own.total, lines.total[i], own.self), own
    end
  end
  for i = 1, calls.count do
    local file, line = files[calls.file[i]], calls.line[i]
    if file and file.shown[line] and calls.total[i] ~= 0 then
      file.calls[line] = file.calls[line] or {}
      table.insert(file.calls[line], {
        name = calls.callee[i].name .. (profile:is_inlined(calls.callee[i]) and " (inlined)" or ""),
        total = calls.total[i],
        calls = calls.calls[i],
        estimated = calls.estimated[i],
      })
    end
  end
end

---@param profile profkit.Profile
---@param lines profkit.Columns
---@param hot table[] the rows to show in their source
---@param options table
---@param out profkit.Out
return function(profile, lines, hot, options, out)
  local sources = pk.sources(options.source, options.source_map)
  local files, missing, has_totals =
    open_files(profile, hot, sources, options, out), {}, select(2, profile:has_lines())
  for _, file in ipairs(files) do
    missing[#missing + 1] = not next(file.shown) and file.path or nil
  end
  if #missing < #files then
    local is_whole = lines.count == lines.count_without_limit
    lines = is_whole and lines or profile:columns("lines", { of = options.of })
    add_figures(profile, files, lines, profile:columns("lines", { of = options.of, calls = true }))
  end
  local _, _, here = pk.system.inspect "."
  local figure = options.of and " of self cost in these functions"
    or has_totals and " of self cost"
    or ""
  for _, file in ipairs(files) do
    if next(file.shown) then
      local path = pk.text.without_directory(file.path, here or ".")
      out:heading(("%s: %s%s"):format(path, caption.cost(profile, file.cost), figure), 2)
      out:verbatim(annotated(profile, file, has_totals))
    end
  end
  if missing[1] then
    local count = pk.text.plural(#missing, "file")
    out:text(
      ("No source for %s under %s: %s."):format(count, options.source, sources:advice(missing))
    )
  end
end
