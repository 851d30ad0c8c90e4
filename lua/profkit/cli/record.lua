--- profkit record [options] SCRIPT [ARGUMENT...]

local arguments = require "profkit.cli.arguments"
local console = require "profkit.cli.console"
local destination = require "profkit.cli.destination"
local output = require "profkit.cli.output"
local outputs = require "profkit.base.outputs"
local program = require "profkit.record.program"
local settings = require "profkit.record.settings"
local util = require "profkit.base.util"

local USAGE = "profkit record [options] SCRIPT [ARGUMENT...]"

local DESCRIPTION = [[
Runs a Lua script and profiles it. Options end at the script's name, and its exit status is passed on. Without -o, a summary goes to standard error.]]

local MODES = [[
Modes:
   trace                    exact calls and time for every call path
   sample                   time by stack and line, at almost no cost
   alloc                    bytes and objects allocated, by stack and line]]

local OPTIONS = util.merged(settings.declared, {
  plugin = { argument = "FILE.lua", many = true, about = "adds reports" },
})

---Where the options end, and where the script's name is.
---@param words string[]
---@return integer last_option
---@return integer script
local function split(words)
  local takes_value = { ["-o"] = true }
  for name, option in pairs(OPTIONS) do
    takes_value[arguments.flag_for(name)] = option.argument ~= nil
  end
  local at = 1
  while words[at] and words[at]:find "^%-." and words[at] ~= "--" do
    at = at + (takes_value[words[at]] and 2 or 1)
  end
  return at - 1, words[at] == "--" and at + 1 or at
end

---@param words string[]
return function(words)
  local last_option, at = split(words)
  local own = table.move(words, 1, last_option, 1, {})
  arguments.load_plugins(own)
  local line = arguments.new("profkit record", USAGE, DESCRIPTION)
  line:add_group("Recording", OPTIONS)
  local values = line:parse(own, function()
    return MODES
  end)
  if not values then
    return
  elseif not words[at] then
    util.raise "name a script to record; try profkit record --help"
  end
  if values.output then
    destination.announce(values.output, nil, values)
    outputs.check(words[at])
  end
  -- As under the interpreter, whose own words stay at the negative indexes.
  local script_arguments = table.move(words, at, #words, 0, {})
  local first = 0
  while arg[first - 1] do
    first = first - 1
  end
  _G.arg = table.move(arg, first, -1, first, script_arguments)
  local printer = { say = console.say, report = output }
  program.run(arguments.values_for(values, settings.declared), words[at], printer, arg)
end
