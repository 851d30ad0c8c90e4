--- What `record`, `diff` and `check` share: from words and flags to a command that can be recorded.

local Command = require "profkit.record.command"
local console = require "profkit.cli.console"
local core = require "profkit.core"
local declared = require "profkit.base.options"
local executable = require "profkit.record.executable"
local settings = require "profkit.record.settings"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

local commands = {}

---@type table<string, profkit.Option>
commands.options = {
  with = { argument = "PROFILER", about = "the profiler, if not the one that suits the program" },
  runs = { argument = "N", type = "integer" },
}

local INTERPRETERS = { py = "python3", js = "node", mjs = "node", jar = "java -jar", java = "java" }
local FOR_ANY_PROGRAM =
  util.set { "mode", "clock", "rate", "interval", "metric", "output", "report" }

---The interpreter that a file of another language needs, if its name tells and it does not.
---@param program profkit.Program
---@return string?
local function missing_interpreter(program)
  return not program.interpreter and INTERPRETERS[program.name:match "%.(%a+)$"] or nil
end

---Whether the built-in recorder is the one for a program, or for the code after -e.
---@param program profkit.Program?
---@param values table
---@return boolean
function commands.is_for_lua(program, values)
  local is_script = program and executable.is_lua(program) and not missing_interpreter(program)
  return values.e or values.lua or is_script and not values.with
end

---The number after `--runs`, if any.
---@param values table
---@return integer?
function commands.runs(values)
  local runs = declared.resolve("--runs", commands.options, { runs = values.runs }).runs
  if runs == 0 then
    util.raise "--runs must be 1 or more"
  end
  return runs
end

---A Lua script is recorded in the process that runs it, so each run needs a profkit of its own.
---@param values table
---@return profkit.Profiler
local function lua_recorder(values)
  local first = 0
  while arg[first - 1] do
    first = first - 1
  end
  local words = util.joined(table.move(arg, first, 0, 1, {}), { "record" })
  for _, name in ipairs(util.sorted_keys(util.merged(settings.declared, { lua = true, e = true }))) do
    if values[name] and name ~= "output" and name ~= "report" and name ~= "metric" then
      table.insert(words, name == "e" and "-e" or declared.flag_for(name))
      words[#words + 1] = values[name] ~= true and values[name] or nil
    end
  end
  return {
    plan = function(run)
      local output = { "-o", run.directory .. "/run.profkit", "--" }
      return { command = util.joined(util.joined(words, output), run.command) }
    end,
  }
end

---@param values table
---@return table # the `measure`, `rate` and `interval` of a command's options
local function what_to_measure(values)
  local given = declared.values_for(values, settings.declared)
  for _, name in ipairs(util.sorted_keys(given)) do
    if not FOR_ANY_PROGRAM[name] then
      util.raise("%s is only for Lua scripts", declared.flag_for(name))
    end
  end
  local chosen =
    declared.resolve("record", settings.declared, util.merged({ mode = "sample" }, given))
  if chosen.rate == 0 or chosen.interval == 0 then
    util.raise("record: %s must be more than 0", chosen.rate == 0 and "rate" or "interval")
  end
  for _, name in ipairs { "clock", "rate", "interval" } do
    if chosen[name] and chosen.mode ~= (name == "interval" and "alloc" or "sample") then
      util.raise("record: %s does not apply to the mode %s", name, chosen.mode)
    end
  end
  local measure = chosen.mode == "sample" and (chosen.clock or "cpu") or chosen.mode
  return { measure = measure, rate = chosen.rate, interval = chosen.interval }
end

---@param words string[]
---@param program profkit.Program
---@param values table
---@param text string?
---@return profkit.Command
local function for_any_program(words, program, values, text)
  local options = what_to_measure(values)
  options.with = values.with and values.with:gsub("%-", "_") or nil
  options.with = options.with == "cProfile" and "cprofile" or options.with
  user_modules.register("profilers", options.with)
  options.say = console.say
  options.load = { symbols = values.symbols, no_debug_info = values.no_debug_info }
  return Command.new(words, program, options, text)
end

---@param words string[] a program or a Lua script, and its arguments
---@param values table
---@param text string? what to call it
---@return profkit.Command
function commands.new(words, values, text)
  local program = executable.find(words[1] or "")
  if commands.is_for_lua(program, values) then
    local options = { with = lua_recorder(values), say = function() end }
    return Command.new(words, program or executable.at "", options, text or values.e)
  elseif not program then
    local place = words[1]:find "/" and "" or ", here or on the PATH"
    error(("cannot open %s: there is no such script or program%s"):format(words[1], place), 0)
  end
  local interpreter = missing_interpreter(program)
  if interpreter or not core.process.is_executable(program.path) then
    interpreter = interpreter or program.interpreter
    local way = interpreter and ("try: %s %s"):format(interpreter, util.to_shell(words))
    util.raise("%s cannot be run by itself; %s", program.path, way or "it is not executable")
  end
  local is_only_here = program.path == "./" .. words[1]
  local command = util.joined(words, {})
  command[1] = is_only_here and program.path or words[1]
  return for_any_program(command, program, values, text)
end

---@param line string for the shell
---@param values table
---@return profkit.Command
function commands.from_shell(line, values)
  local words, main = executable.from_shell(line)
  if words[1] == main then
    return commands.new(words, values, line)
  end
  return for_any_program(words, executable.find(main) or executable.at(main), values, line)
end

return commands
