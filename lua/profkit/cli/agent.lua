--- profkit agent [-o FILE]

local arguments = require "profkit.cli.arguments"
local pk = require "profkit"
local util = require "profkit.base.util"

local USAGE = "profkit agent [-o profkit_agent.lua]"

local DESCRIPTION = [[
Prints a sampling profiler in one Lua file, for LuaJIT, Neovim, LÖVE, OpenResty and Lua 5.1 to 5.5. Its first lines say how to use it.]]

local OUTPUT_FLAGS, OTHER_FLAGS = util.set { "-o", "--output" }, util.set { "-h", "--help" }

---A user's report or profile may be called agent too, and then the word is theirs.
---@param words string[]
---@return boolean
local function is_report_command(words)
  for i, word in ipairs(words) do
    local is_output = OUTPUT_FLAGS[word] or OUTPUT_FLAGS[words[i - 1]] or word:find "^%-%-output="
    if not (is_output or OTHER_FLAGS[word]) then
      return true
    end
  end
  return pk.reports.agent ~= nil or (pk.system.inspect "agent" == "file" and pk.load "agent" ~= nil)
end

---@param words string[]
return function(words)
  if is_report_command(words) then
    return require "profkit.cli.report"(util.joined({ "agent" }, words))
  end
  local line = arguments.new("profkit agent", USAGE, DESCRIPTION)
  line:add_options { output = { argument = "FILE", about = "in place of standard output" } }
  local values = line:parse(words)
  if not values then
    return
  end
  local target = values.output ~= "-" and values.output or io.stdout
  local written, problem = pk.system.write(target, function(write)
    write(pk.agent())
  end)
  if not written then
    error(problem, 0)
  end
end
