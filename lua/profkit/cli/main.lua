--- The `profkit` command: picks what to do, and turns every failure into a message and a status.

local COMMANDS = require "profkit.cli.command_names"
local console = require "profkit.cli.console"
local core = require "profkit.core"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

local BAD_INPUT, INTERRUPTED = 2, 130

---@param arguments string[]
---@return integer status
local function run(arguments)
  local words = table.move(arguments, 1, #arguments, 1, {})
  if words[1] == "help" and not (words[2] or ""):find "^%-" then
    words = { words[2] or "--help", "--help" }
  end
  local command = util.set(COMMANDS)[words[1]] and table.remove(words, 1) or "report"
  core.reserve_standard_streams()
  core.survive_broken_pipes(command ~= "record") -- a recorded program's signals are its own
  if command ~= "record" then -- whose words end with those of another program
    user_modules.load_plugins(words)
  end
  local status = require("profkit.cli." .. command)(words) or 0
  local flushed, problem = io.stdout:flush()
  if core.has_failed(io.stdout) and not core.has_lost_reader(io.stdout) then
    util.raise("output: cannot write%s", flushed and "" or ": " .. problem)
  end
  return status
end

---@param arguments string[]
---@return integer status
return function(arguments)
  local finished, result = xpcall(run, util.locate, arguments)
  console.clear_progress()
  if finished then
    return result
  elseif util.is_interrupt(result) then
    return INTERRUPTED
  elseif core.has_failed(io.stdout) and core.has_lost_reader(io.stdout) then -- as with `| head`
    return 0
  end
  console.say(tostring(result))
  return BAD_INPUT
end
