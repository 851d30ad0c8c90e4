--- Runs a report: finds it, checks its options, and sends what it writes to a string or a file.

local Out = require "profkit.output.out"
local Rows = require "profkit.output.rows"
local options = require "profkit.base.options"
local outputs = require "profkit.base.outputs"
local registries = require "profkit.base.registry"
local shareable = require "profkit.output.shareable"
local system = require "profkit.base.system"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

local reporting = {}

local FORMS = { txt = "text", md = "markdown", csv = "csv", json = "json" }

---The options that every report takes.
---@type table<string, profkit.Option>
local COMMON = {
  as = { argument = "FORM", choices = Out.FORMS },
  limit = { argument = "N", type = "integer" },
  sort = { argument = "COLUMN" },
  metrics = { argument = "NAME", many = true },
  output = { argument = "FILE" },
  report = { argument = "NAME" },
  width = { argument = "N", type = "integer" },
  color = {},
  warn = {},
}

---The form of rows that a file's name asks for.
---@param path string
---@return string?
function reporting.form_for(path)
  return FORMS[(path:lower():match "%.(%w+)$")]
end

---The report that a file's name asks for: the one with the longest match among its `outputs`.
---@param path string
---@return string? name
---@return string? message
function reporting.name_for(path)
  local base, best, longest, known = path:match "[^/]*$":lower(), nil, 0, {}
  for name, report in pairs(registries.reports) do
    for _, glob in ipairs(report.outputs or {}) do
      known[#known + 1] = glob
      local pattern = glob:gsub("%p", "%%%0"):gsub("%%%*", ".*")
      -- A suffix outranks a prefix: callgrind.out.7.html is a page.
      local length = glob:sub(1, 1) == "*" and #glob or 1
      if length >= longest and base:find("^" .. pattern .. "$") then
        best, longest = name, length
      end
    end
  end
  if not best then
    local message = "%s: cannot tell the report from this name; name a report, or use one of: %s"
    return nil, message:format(path, table.concat(known, " "))
  end
  return best
end

---A report by its name, or one that is not registered, and its options with their defaults.
---@param name string|profkit.Report
---@param given table?
---@return profkit.Report report
---@return table options
function reporting.prepare(name, given)
  local report = type(name) == "table" and name or registries.get("reports", name)
  local label = type(name) == "string" and name or "the report"
  if not (report.rows or report.run) then
    util.raise 'the name of a report comes before its options, as in p:report("top", { limit = 5 })'
  end
  return report, options.resolve(label, report.options, given, COMMON)
end

---Applies the options `sort` and `limit`, unless the report declares them itself.
---@param report profkit.Report
---@param rows table
---@param resolved table
---@return profkit.Rows
local function sort_and_limit(report, rows, resolved)
  local own = report.options or {}
  rows = Rows.is_rows(rows) and rows or Rows.new(rows)
  if resolved.sort and not own.sort then
    rows = rows:sort(resolved.sort)
  end
  if resolved.limit and not own.limit then
    rows = rows:limit(resolved.limit)
  end
  return rows
end

---Whether a report would be written over a file that it is made from.
---@param path string
---@param subject table
---@param resolved table
---@return boolean
local function is_input(path, subject, resolved)
  if not outputs.has_been_read(path) then -- asked first, because a comparison's sides are costly to make
    return false
  end
  local diff = resolved.diff
  local sources = diff and util.joined(diff.base.sources, diff.new.sources) or subject.sources
  return outputs.count_among(path, sources) > 0
end

---What a report is given: its subject, or with `each_run` an iterator over the runs.
---@param subject table a profile, which is one run, or a list of runs
---@param report profkit.Report
---@return any
local function input_of(subject, report)
  if not report.each_run then
    return subject
  end
  local only = { subject }
  local next_run = not shareable.is_profile(subject) and subject:each()
  return function()
    local profile
    if next_run then
      profile = next_run()
    else
      profile = table.remove(only)
    end
    return profile and shareable.profile(profile)
  end
end

---@param subject table a profile, or a comparison
---@param report profkit.Report
---@param resolved table
---@param sink fun(piece: string)
---@return profkit.Out
local function run(subject, report, resolved, sink)
  for name, option in pairs(report.options or {}) do
    local path = type(option) == "table" and option.writes and resolved[name]
    if path and is_input(path, subject, resolved) then
      outputs.refuse(path)
    end
  end
  local out = Out.new(sink, resolved)
  local result
  if report.run and not (report.rows and out.is_data) then
    result = report.run(input_of(subject, report), resolved, out)
  else
    result = report.rows(input_of(subject, report), resolved)
  end
  if type(result) == "string" then
    out:write(result)
  elseif type(result) == "table" and result ~= out then
    out:rows(sort_and_limit(report, result, resolved))
  end
  out:finish()
  for _, warning in ipairs(resolved.warn and out.warnings or {}) do
    resolved.warn(warning)
  end
  return out
end

---@param subject table
---@param name string|profkit.Report
---@param given table?
---@return profkit.Rows
function reporting.rows(subject, name, given)
  local report, resolved = reporting.prepare(name, given)
  if report.rows then
    return sort_and_limit(report, report.rows(input_of(subject, report), resolved), resolved)
  end
  return run(subject, report, resolved, function() end).tables[1]
    or util.raise("the report %s is not made of rows", text.quote(name))
end

---@param subject table
---@param name string|profkit.Report
---@param given table?
---@return string
function reporting.to_string(subject, name, given)
  local pieces = {}
  local report, resolved = reporting.prepare(name, given)
  run(shareable.profile(subject, report.verbatim), report, resolved, function(piece)
    pieces[#pieces + 1] = piece
  end)
  return table.concat(pieces)
end

---@param subject table
---@param target string|file*
---@param given table?
---@return true? written
---@return string? message
function reporting.write(subject, target, given)
  local path = type(target) == "string" and target or nil
  if not path and io.type(target) ~= "file" then
    util.raise "write takes a file's name or an open file"
  end
  local name, problem = options.table("write", given).report, nil
  if path and not name then
    name, problem = reporting.name_for(path)
  end
  if problem then
    return nil, problem
  end
  local implied = { output = path, as = path and reporting.form_for(path) }
  local report, resolved = reporting.prepare(name or "top", util.merged(implied, given))
  local is_terminal = type(target) ~= "string" and system.terminal_width(target)
  if report.binary and is_terminal then
    return nil, "this report is binary, and is not written to a terminal: name a file with -o"
  end
  return system.write(target, function(sink)
    if not (path and is_input(path, subject, resolved)) then
      run(shareable.profile(subject, report.verbatim), report, resolved, sink)
      return
    elseif resolved.diff or not shareable.is_profile(subject) then
      outputs.refuse(path)
    end
    local pieces = {}
    local out = run(shareable.profile(subject, report.verbatim), report, resolved, function(piece)
      pieces[#pieces + 1] = piece
    end)
    local content = table.concat(pieces)
    local loss = subject:_loss_by_replacing(path, content) or out.warnings[1]
    if loss then
      outputs.refuse(path, loss)
    end
    sink(content)
  end)
end

return reporting
