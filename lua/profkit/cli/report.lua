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
       profkit record | agent | browse | repl | diff | check | trend | completion ...]]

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
  local notes = require("profkit.cli.overview").notes()
  return table.concat(
    { reports, listing("Formats:", pk.parsers), SELECTORS, table.unpack(notes) },
    "\n\n"
  )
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
  local report = arguments.run_script(word)
  report = type(report) == "function" and { run = report } or report
  if type(report) ~= "table" or not (report.run or report.rows) then
    util.raise("%s must return a report: a function, or a table with `run` or `rows`", word)
  end
  return report
end

---The filters that the words name; or nil if they have a flag that is neither one of those nor known
---to the command line. Only then need every filter and report be loaded, to find whose it is.
---@param line profkit.CommandLine
---@param words string[]
---@return table<string, profkit.Filter>?
local function named_filters(line, words)
  local filters = {}
  for _, word in ipairs(words) do
    local name = word == "-o" and "output" or word:gsub("%-", "_"):match "^__?([^=]+)"
    if word:find "^%-." and not line.flags[name] then
      if not pk.filters[name] then
        return nil
      end
      filters[name] = pk.filters[name]
    end
  end
  return filters
end

---@param name string|profkit.Report|nil
---@param word string?
---@param words string[] the rest of the command
---@return profkit.CommandLine
---@return table<string, any> options of whichever reports it has flags for
local function command_line(name, word, words)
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
  local filters = named_filters(line, words)
  line:add_filters(filters)
  for _, other in pairs((report or filters) and {} or pk.reports) do
    line:add_options(other.options, true)
    options = util.merged(options, other.options)
  end
  return line, options
end

---@param name string|profkit.Report|nil
---@param word string? that named the report
---@param words string[] the rest of the command
---@return profkit.CommandLine
---@return table? values nil if help or the version has been printed
---@return table<string, any>? options of whichever reports it has flags for
local function parse(name, word, words)
  if not (" " .. table.concat(words, " ")):find " %-%S" then
    return arguments.without_flags(words)
  end
  local line, options = command_line(name, word, words)
  local function epilog()
    return name and SELECTORS or overview()
  end
  line.short_help = not name and function()
    return require("profkit.cli.overview").text()
  end or nil
  return line, line:parse(words, epilog), options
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
  words = #words == 0 and { "--help" } or words
  local line, values, flags = parse(name, name and table.remove(words, 1), words)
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
  -- A wrong option should not have to wait for a long load.
  local report = reporting.prepare(name, options)
  options.report = name
  local target = destination.choose(name, values)
  values.needs = line:needs(name, values)
  local subject = report.each_run and files.apart(line, values)
    or line:filtered(files.merged(values), values)
  output(subject, target, options)
  destination.show(target, values)
end
