--- profkit record [options] COMMAND...: a Lua script is recorded in this process, and any other
--- program by cli/record_command.lua.

local arguments = require "profkit.cli.arguments"
local commands = require "profkit.cli.commands"
local console = require "profkit.cli.console"
local declared = require "profkit.base.options"
local destination = require "profkit.cli.destination"
local executable = require "profkit.record.executable"
local outputs = require "profkit.base.outputs"
local pk = require "profkit"
local program = require "profkit.record.program"
local record_command = require "profkit.cli.record_command"
local reporting = require "profkit.output.reporting"
local settings = require "profkit.record.settings"
local user_modules = require "profkit.cli.user_modules"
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

---@param word string
---@return boolean
local function takes_value(word)
  local name = word:match "^%-%-([%w-]+)$"
  if not name then
    return word == "-o" or word == "-e"
  end
  name = name:gsub("-", "_")
  local option = OPTIONS[name] or arguments.LAYOUT[name] or pk.filters[name]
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
    user_modules.load_plugins(table.move(words, at, last, 1, {}))
    at = last + 1
  end
  return at - 1, words[at] == "--" and at + 1 or at
end

---@return string
local function epilog()
  local title = "Profilers; the first that suits the program and can run is used:"
  return MODES .. "\n\n" .. require("profkit.cli.overview").listing(title, pk.profilers)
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
      and "cannot be recorded with this " .. declared.flag_for(obstacle or "")
    or "is not installed"
  console.warn { ("the script runs in %s: it asks for %s, which %s"):format(_VERSION, lua, reason) }
end

---@param words string[]
return function(words)
  local last_option, at = split(words)
  local line = arguments.new("profkit record", USAGE, DESCRIPTION)
  line:add_flag("-e", "CODE", "runs this in place of a script")
  line:add_group("Recording", OPTIONS)
  line:add_group("Output", arguments.LAYOUT)
  line:add_filters()
  line.epilog = epilog
  local values = line:parse(table.move(words, 1, last_option, 1, {}))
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
    return record_command.repeatedly(command, values)
  end
  local found = not values.e and executable.find(words[at]) or nil
  local is_lua = commands.is_for_lua(found, values)
  if values.e then
    table.insert(command, 1, "(command line)")
  elseif found and is_lua then
    command[1] = found.path
  end
  if values.output then
    destination.announce(settings.output_path(values.output), nil, values)
    outputs.check(found and found.path or command[1])
    for _, word in ipairs(is_lua and {} or command) do
      outputs.check(word) -- it may name an input of the program
    end
  end
  local report = values.report or values.output and reporting.name_for(values.output) or "summary"
  reporting.prepare(report, declared.values_for(values, arguments.LAYOUT))
  if not is_lua then
    return record_command.once(command, values)
  end
  local options = declared.values_for(values, settings.declared)
  local lua = values.lua or found and lua_asked_for(found, options)
  if lua then
    return with_agent.run(lua, command, values)
  end
  -- As under the interpreter, whose own words stay at the negative indexes.
  local script_arguments = table.move(command, 1, #command, 0, {})
  local first = 0
  while arg[first - 1] do
    first = first - 1
  end
  _G.arg = table.move(arg, first, -1, first, script_arguments)
  local printer = { say = console.say }
  function printer.report(...)
    record_command.report(values, ...)
  end
  program.run(options, command[1], printer, arg, values.e)
end
