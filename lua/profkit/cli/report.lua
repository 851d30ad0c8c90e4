--- profkit [REPORT] FILE... [options]

local arguments = require "profkit.cli.arguments"
local destination = require "profkit.cli.destination"
local files = require "profkit.cli.files"
local output = require "profkit.cli.output"
local pk = require "profkit"
local reporting = require "profkit.output.reporting"
local selector = require "profkit.base.selector"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

local USAGE = [[
profkit [REPORT] FILE... [options]
       profkit SCRIPT.lua FILE... [options]
       profkit record | agent | repl | diff | check ...]]

local DESCRIPTION = [[
Reads profiles and answers questions about them. The default report is top, or the one that the name after -o asks for. Several files are merged, and - is standard input.]]

local SELECTORS = selector.help(true)
  .. "\n\nExit status: 0 done, 1 a check failed, 2 bad input or usage."

---@param title string
---@param registry table
---@return string
local function listing(title, registry)
  local lines = { title }
  for name, entry in pairs(registry) do
    lines[#lines + 1] = ("   %-24s %s"):format(name, entry.about or "")
  end
  return table.concat(lines, "\n")
end

---@return string
local function overview()
  local reports = listing("Reports (profkit REPORT --help shows the options of each):", pk.reports)
  return table.concat({ reports, listing("Formats:", pk.parsers), SELECTORS }, "\n\n")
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
  -- It runs as a module would, so that it can require its parts from the directory of its name.
  local directory, module = word:match "^(.-)([^/]*)%.lua$"
  user_modules.allow(directory == "" and "./" or directory)
  local report = arguments.run_script(word, module, word)
  report = type(report) == "function" and { run = report } or report
  if type(report) ~= "table" or not (report.run or report.rows) then
    util.raise("%s must return a report: a function, or a table with `run` or `rows`", word)
  end
  return report
end

---@param name string|profkit.Report|nil
---@param word string?
---@param has_flags boolean without any, no filter or other report need be loaded
---@return profkit.CommandLine
---@return table<string, any> options of whichever reports it has flags for
local function command_line(name, word, has_flags)
  local report = type(name) == "table" and name or pk.reports[name or ""]
  local usage = report and ("profkit %s FILE... [options]"):format(word) or USAGE
  local line = arguments.new(
    report and "profkit " .. word or "profkit",
    usage,
    report and report.about or DESCRIPTION
  )
  local options = util.merged(report and report.options)
  line:add_group("Report", options)
  line:add_output_options()
  line:add_group("Viewing", destination.options)
  line:add_input_options(files.options)
  if not has_flags then
    return line, options
  end
  line:add_filters()
  for _, other in pairs(report and {} or pk.reports) do
    line:add_options(other.options, true)
    options = util.merged(options, other.options)
  end
  return line, options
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
  arguments.load_plugins(words)
  local name = named_report(words[1])
  local has_flags = #words == 0 or (" " .. table.concat(words, " ")):find " %-%S" ~= nil
  local line, flags = command_line(name, name and table.remove(words, 1), has_flags)
  local values = line:parse(
    #words == 0 and not name and { "--help" } or words,
    not name and overview or function()
      return SELECTORS
    end
  )
  if not values then
    return
  end
  name = name or chosen_report(values)
  for _, word in ipairs(values.files) do
    if pk.reports[word] and not pk.system.inspect(word) then
      util.raise("%s is not a file; as a report, it comes before the files", pk.text.quote(word))
    end
  end
  local options =
    arguments.values_for(values, util.merged(flags, { as = true, limit = true, sort = true }))
  options.metrics = #values.metric > 1 and values.metric or nil
  reporting.prepare(name, options) -- a wrong option should not have to wait for a long load
  options.report = name
  local target = destination.choose(name, values)
  values.needs = line:needs(name, values)
  output(line:filtered(files.merged(values), values), target, options)
  destination.show(target, values)
end
