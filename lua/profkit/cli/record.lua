--- profkit record [options] COMMAND...: a Lua script is recorded in this process, and any other
--- program by cli/record_command.lua.

local arguments = require "profkit.cli.arguments"
local commands = require "profkit.cli.commands"
local console = require "profkit.cli.console"
local declared = require "profkit.base.options"
local destination = require "profkit.cli.destination"
local executable = require "profkit.record.executable"
local output = require "profkit.cli.output"
local outputs = require "profkit.base.outputs"
local pk = require "profkit"
local program = require "profkit.record.program"
local record_command = require "profkit.cli.record_command"
local reporting = require "profkit.output.reporting"
local settings = require "profkit.record.settings"
local util = require "profkit.base.util"
local with_agent = require "profkit.cli.record_with_agent"

local USAGE = "profkit record [options] COMMAND [ARGUMENT...]"

local DESCRIPTION = [[
Runs a Lua script, or any other program under the profiler that suits it. Options end at its name, and its exit status is passed on. Without -o, a summary goes to standard error.]]

local MODES = [[
Modes:
   trace                    exact calls and time for every call path
   sample                   time by stack and line, at almost no cost
   alloc                    bytes and objects allocated, and those still held (--metric live_bytes)
   heap                     what holds the memory as a Lua or Node program ends (--metric retained_bytes)]]

local OPTIONS = util.merged(settings.declared, {
  lua = { argument = "PROGRAM", about = "samples the script in another Lua, such as luajit" },
  plugin = { argument = "FILE.lua", many = true, about = "adds reports and profilers" },
  with = commands.options.with,
  runs = { argument = "N", about = "saves this many runs in the directory that -o names" },
  mode = { argument = "MODE", about = "by default trace for Lua, and sample for other programs" },
  rate = { argument = "HZ", about = "samples in a second (default for Lua: 250)" },
})

---Those that are passed on to the report.
local LAYOUT = {
  as = {
    argument = "FORM",
    about = "the form of rows",
    choices = { "text", "markdown", "csv", "json", "quickfix" },
  },
  limit = { argument = "N", about = "how many rows; 0 for all" },
  sort = { argument = "COLUMN", about = "the column to sort by" },
}

---@param word string
---@return boolean
local function takes_value(word)
  local name = word:match "^%-%-([%w-]+)$"
  if not name then
    return word == "-o" or word == "-e"
  end
  name = name:gsub("-", "_")
  local option = OPTIONS[name] or LAYOUT[name] or pk.filters[name]
  for _, filter in pairs(option and {} or pk.filters) do
    option = option or (filter.options or {})[name] and declared.expand(filter.options[name])
  end
  return option ~= nil and option.argument ~= nil
end

---Where the options end, and where the script's name is. Plugins add flags, so are run on the way.
---@param words string[]
---@return integer last_option
---@return integer script
local function split(words)
  local at = 1
  while words[at] and words[at]:find "^%-." and words[at] ~= "--" do
    local last = takes_value(words[at]) and at + 1 or at
    arguments.load_plugins(table.move(words, at, last, 1, {}))
    at = last + 1
  end
  return at - 1, words[at] == "--" and at + 1 or at
end

---@return string
local function epilog()
  local lines = { MODES, "", "Profilers; the first that suits the program and can run is used:" }
  for name, profiler in pairs(pk.profilers) do
    table.insert(lines, ("   %-24s %s"):format(name, profiler.about or ""))
  end
  return table.concat(lines, "\n")
end

---The other Lua that a script asks for, if it can be recorded there. Says which Lua will run it.
---@param script profkit.Program
---@param options profkit.RecordOptions
---@return string?
local function lua_asked_for(script, options)
  local lua, is_installed = executable.other_lua(script)
  if not lua then
    return nil
  end
  local obstacle = with_agent.obstacle(options)
  if is_installed and not obstacle then
    console.say(("sampling in %s, which the script's #! line names"):format(pk.text.printable(lua)))
    return lua
  end
  local reason = is_installed
      and "cannot be recorded with this " .. arguments.flag_for(obstacle or "")
    or "is not installed"
  console.warn { ("the script runs in %s: it asks for %s, which %s"):format(_VERSION, lua, reason) }
end

---Filters a profile and reports on it. The run is over, so a filter's mistake must not lose it.
---@param line profkit.CommandLine
---@param values table
---@return fun(profile: profkit.Profile, target: string|file*, options: table)
local function reporter(line, values)
  return function(profile, target, options)
    local is_filtered, result = pcall(line.filtered, line, profile, values)
    options = util.merged(options, arguments.values_for(values, LAYOUT))
    output(is_filtered and result or profile, target, options)
    if not is_filtered then
      util.raise("%s; the profile was written without filters", result)
    end
  end
end

---@param words string[]
return function(words)
  local last_option, at = split(words)
  local own = table.move(words, 1, last_option, 1, {})
  local line = arguments.new("profkit record", USAGE, DESCRIPTION)
  line.parser:option("-e"):argname("CODE"):description "runs this in place of a script"
  line:add_group("Recording", OPTIONS)
  line:add_group("Output", LAYOUT)
  line:add_filters()
  local values = line:parse(own, epilog)
  if not values then
    return
  elseif values.e and words[at] and at == last_option + 1 then
    util.raise "-e takes the place of a script; put -- before its arguments"
  elseif not values.e and not words[at] then
    util.raise "name a script or a program to record; try profkit record --help"
  elseif values.with and (values.e or values.lua) then
    util.raise "-e and --lua are for Lua's own recorder, so do not go with --with"
  end
  local command = table.move(words, at, #words, 1, {})
  if values.runs then
    return record_command.repeatedly(command, values, reporter(line, values))
  end
  local found = not values.e and executable.find(words[at]) or nil
  local is_lua = values.e or values.lua or found and commands.is_for_lua(found, values)
  if values.e then
    table.insert(words, at, "(command line)")
  elseif found and is_lua then
    words[at] = found.path
  end
  if values.output then
    destination.announce(settings.output_path(values.output), nil, values)
    outputs.check(found and found.path or words[at])
    for _, word in ipairs(is_lua and {} or command) do
      outputs.check(word) -- it may name an input of the program
    end
  end
  local report = values.report or values.output and reporting.name_for(values.output) or "summary"
  reporting.prepare(report, arguments.values_for(values, LAYOUT))
  if not is_lua then
    return record_command.once(command, values, reporter(line, values))
  end
  local printer = { say = console.say, report = reporter(line, values) }
  local options = arguments.values_for(values, settings.declared)
  local lua = values.lua or found and lua_asked_for(found, options)
  if lua then
    local script = table.move(words, at, #words, 1, {})
    return with_agent.run(lua, options, script, printer, values.e)
  end
  -- As under the interpreter, whose own words stay at the negative indexes.
  local script_arguments = table.move(words, at, #words, 0, {})
  local first = 0
  while arg[first - 1] do
    first = first - 1
  end
  _G.arg = table.move(arg, first, -1, first, script_arguments)
  program.run(options, words[at], printer, arg, values.e)
end
