--- profkit [REPORT] FILE... [options]

local declared = require "profkit.base.options"
local destination = require "profkit.cli.destination"
local files = require "profkit.cli.files"
local filter_steps = require "profkit.cli.filter_steps"
local output = require "profkit.cli.output"
local pk = require "profkit"
local reporting = require "profkit.output.reporting"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

local COMMON_FLAGS =
  { ["--as"] = "as", ["--limit"] = "limit", ["--sort"] = "sort", ["-o"] = "output" }

---Reads words whose only flags are the common ones, each followed by its value. That needs no
---argparse, which is a sixth of a short run.
---@param report profkit.Report?
---@param words string[]
---@return table? values nil for any other words
local function parse_common(report, words)
  local values, at = { files = {}, metric = {}, filter_steps = {} }, 1 ---@type table<string, any>, integer
  local own = report and report.options or {}
  while words[at] do
    local name, value = COMMON_FLAGS[words[at]], words[at + 1] or "-"
    local option = declared.expand(own[name] == nil and { argument = "VALUE" } or own[name])
    if name and value:find "^[^-]" and option.argument and not (option.many or option.hidden) then
      values[name], at = value, at + 2
    elseif words[at]:find "^%-." then
      return nil
    else
      values.files[#values.files + 1], at = words[at], at + 1
    end
  end
  return values
end

---The report that a word names: a registered one, or a script that returns one.
---@param word string?
---@return string|profkit.Report|nil
local function named_report(word)
  if not (word and word:find "^[^-].*%.lua$") then
    if word and not pk.system.inspect(word) then
      user_modules.register("reports", word)
    end
    return pk.reports[word or ""] and word
  end
  local report = user_modules.run_script(word)
  report = type(report) == "function" and { run = report } or report
  if type(report) ~= "table" or not (report.run or report.rows) then
    util.raise("%s must return a report: a function, or a table with `run` or `rows`", word)
  end
  return report
end

---@param values table
---@return string|profkit.Report
local function chosen_report(values)
  local name = named_report(values.files[1])
  if name then
    table.remove(values.files, 1)
    return name
  elseif
    #values.files > 1
    and values.files[1]:find "^%a[%w_]*$"
    and not pk.system.inspect(values.files[1])
  then
    util.raise(
      "%s is neither a file nor a report; there is: %s",
      pk.text.quote(values.files[1]),
      tostring(pk.reports)
    )
  elseif not values.output or values.output == "-" then
    return "top"
  end
  local by_output, problem = reporting.name_for(values.output)
  return by_output or error(problem, 0)
end

---@param words string[]
return function(words)
  words = #words == 0 and { "--help" } or words
  local name = named_report(words[1])
  local word = name and table.remove(words, 1)
  local named = pk.reports[name] or name --[[@as profkit.Report?]]
  local values, flags = parse_common(named, words), { as = true, limit = true, sort = true }
  if not values then
    values, flags = require "profkit.cli.report_flags"(named, word, words)
  end
  if not values then
    return
  end
  name = name or chosen_report(values)
  for _, file in ipairs(values.files) do
    if pk.reports[file] and not pk.system.inspect(file) then
      util.raise("%s is not a file; as a report, it comes before the files", pk.text.quote(file))
    end
  end
  local options = declared.values_for(values, flags)
  options.metrics = #values.metric > 1 and values.metric or nil
  -- A wrong option should not have to wait for a long load.
  local report = reporting.prepare(name, options)
  options.report = name
  local target = destination.choose(name, values)
  values.needs = filter_steps.needs(values.filter_steps, report, values)
  local subject = report.each_run and files.apart(values)
    or filter_steps.filtered(files.merged(values), values)
  output(subject, target, options)
  destination.show(target, values)
end
