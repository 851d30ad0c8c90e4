--- profkit record --lua INTERPRETER: runs a script in another Lua, with the agent started first.

local core = require "profkit.core"
local declared = require "profkit.base.options"
local load = require "profkit.read.load"
local processes = require "profkit.record.processes"
local record_command = require "profkit.cli.record_command"
local settings = require "profkit.record.settings"
local temporary = require "profkit.base.temporary"
local util = require "profkit.base.util"

local MAX_RATE = 1000
local SUPPORTED = util.set { "rate", "metric", "output", "report" }
local IMPLIED = { mode = "sample", clock = "cpu" }

local with_agent = {}

---@param given profkit.RecordOptions
---@return string? # an option that the agent has no use for
local function unsupported(given)
  for _, name in ipairs(util.sorted_keys(given)) do
    if not SUPPORTED[name] and given[name] ~= IMPLIED[name] then
      return name
    end
  end
end

---The option, if any, that only profkit's own recorder is sure to honour.
---@param given profkit.RecordOptions
---@return string?
function with_agent.obstacle(given)
  return unsupported(given)
    or (tonumber(given.rate) or 0) > MAX_RATE and "rate"
    or (given.metric or "cpu") ~= "cpu" and "metric"
    or nil
end

---@param given profkit.RecordOptions
---@return integer rate
local function checked_rate(given)
  local name = unsupported(given)
  if name then
    util.raise("--lua only samples CPU time, so does not go with this %s", declared.flag_for(name))
  end
  local rate =
    settings.resolve(util.merged(IMPLIED, { rate = given.rate, metric = given.metric })).rate
  if rate > MAX_RATE then
    util.raise("with --lua, --rate is at most %d", MAX_RATE)
  end
  return math.ceil(rate)
end

---@param interpreter string
---@param words string[] the script and its arguments; with -e, the first only names the code
---@param values table
---@return integer status the script's
function with_agent.run(interpreter, words, values)
  local rate, code = checked_rate(declared.values_for(values, settings.declared)), values.e
  local target, report = record_command.destination(values)
  if code and words[2] then
    util.raise "with --lua, -e takes no arguments; put the code in a script"
  end
  local samples <close> = temporary()
  local agent = assert(package.searchpath("profkit.record.agent", package.path))
  local starter = "dofile(%q).start { output = %q, rate = %d }"
  local start = starter:format(agent, core.share(samples), rate)
  local script = code and { "-e", code } or util.joined(words[1] == "-" and {} or { "--" }, words)
  local _ <close> = processes.handle_signals() -- until the profile is written
  local plan = { command = util.joined({ interpreter, "-e", start }, script) }
  local status = assert(processes.run(plan, {}, function() end).status)

  local is_started = samples:seek "end" > 0 and samples:seek "set"
  if not is_started then
    util.raise(
      "%s did not start the agent; --lua takes an interpreter, such as luajit",
      interpreter
    )
  end
  local profile, unread = load.file(samples, { parser = "agent", name = "the recording" })
  profile = profile or error(unread, 0)
  profile = profile:_with { source = words[1], sources = { words[1] } }:use "cpu"
  return record_command.conclude({ status = status, profile = profile }, values, target, report)
end

return with_agent
