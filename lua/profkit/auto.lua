--- lua5.4 -l profkit.auto script.lua
--- Records the program that loads it. The option `mode` is the variable PROFKIT_MODE, and so on.

require "profkit.record.environment" -- notes what was loaded before profkit
local console = require "profkit.cli.console"
local output = require "profkit.cli.output"
local outputs = require "profkit.base.outputs"
local program = require "profkit.record.program"
local settings = require "profkit.record.settings"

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
  outputs.announce(options.output)
  outputs.check(script)
end

return program.attach(options, script, { say = console.say, report = output }, is_preloaded)
