--- lua5.4 -l profkit.auto script.lua
--- Records the program that loads it. The option `mode` is the variable PROFKIT_MODE, and so on.

require "profkit.record.environment" -- notes what was loaded before profkit
local console = require "profkit.cli.console"
local output = require "profkit.cli.output"
local outputs = require "profkit.base.outputs"
local program = require "profkit.record.program"
local settings = require "profkit.record.settings"

require("profkit.core").reserve_standard_streams()

local options = {}
for name, option in pairs(settings.declared) do
  local value = os.getenv("PROFKIT_" .. name:upper()) or ""
  options[name] = value ~= "" and (option.argument and value or value ~= "0") or nil
end

-- With -l, the interpreter itself has called `require`.
local caller = debug.getinfo(3, "S")
local is_preloaded = caller ~= nil and caller.what == "C" and not debug.getinfo(4, "")
local script = rawget(_G, "arg") and arg[-1] and arg[0] or nil
if script and options.output then
  outputs.announce(settings.output_path(options.output))
  outputs.check(script)
end

local printer = { say = console.say, report = output }

-- Left to the interpreter, the state would be closing before we could ask what the script holds.
if is_preloaded and script and options.mode == "alloc" then
  local first = arg[-1] == "-lprofkit.auto" and -2 or -3
  if arg[-1]:find "profkit%.auto$" and not arg[first - 1] then
    printer.name = arg[first]
    program.run(options, script, printer, arg)
  end
end
return program.attach(options, script, printer, is_preloaded)
