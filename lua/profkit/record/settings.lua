--- The options of a recording, which are also the command's flags and the environment's variables.

local core = require "profkit.core"
local options = require "profkit.base.options"
local reporting = require "profkit.output.reporting"
local system = require "profkit.base.system"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.RecordOptions
---@field mode? "trace"|"sample"|"alloc"|"heap"
---@field clock? "wall"|"cpu"
---@field rate? number samples in a second
---@field interval? integer bytes between samples
---@field exact? boolean every allocation, not samples
---@field native? boolean samples have the frames of C too
---@field metric? string the one that the profile shows
---@field nest_coroutines? boolean puts each under the call that resumed it
---@field duration? number seconds after which the recording ends by itself
---@field output? string a file that is written however the recording ends
---@field report? string what is written, if not what the file's name asks for

local settings = {}

local MAX_RATE = 10000

---@type table<string, profkit.Option>
settings.declared = {
  mode = {
    argument = "MODE",
    about = "what to record",
    choices = { "trace", "sample", "alloc", "heap" },
    default = "trace",
  },
  clock = {
    argument = "CLOCK",
    about = "by default wall to trace, and cpu to sample",
    choices = { "wall", "cpu" },
  },
  rate = { argument = "HZ", type = "number", about = "samples in a second (default: 250)" },
  interval = {
    argument = "BYTES",
    type = "integer",
    about = "between samples of allocations (default: 16384)",
  },
  exact = { about = "records every allocation" },
  native = { about = "adds the frames of C to samples" },
  metric = { argument = "NAME", about = "the one to show, such as live_bytes" },
  nest_coroutines = { about = "puts each coroutine under the call that resumed it" },
  duration = { argument = "SECONDS", type = "number", about = "ends the recording early" },
  output = { argument = "FILE", about = "its name picks the report; %p is the process id" },
  report = { argument = "NAME", about = "the report to write, whatever the file is called" },
}

---The options that apply to each mode, with their defaults.
local DEFAULTS = {
  trace = { clock = "wall", nest_coroutines = false },
  sample = { clock = "cpu", rate = 250, native = false, nest_coroutines = false },
  alloc = { interval = 16384, exact = false, nest_coroutines = false },
  heap = {},
}

---A path that means the same after the program has changed its directory.
---@param path string
---@return string
local function absolute(path)
  local directory, name = path:match "^(.-)([^/]*)$"
  local kind, _, real = system.inspect(directory .. ".")
  if kind ~= "directory" then
    util.raise("%s: cannot write: there is no directory %s", path, directory)
  elseif system.inspect(path) == "directory" then
    util.raise("%s: cannot write: it is a directory", path)
  end
  return path:find "^/" and path or real .. "/" .. name
end

---The file that an `output` stands for in this process, which may have been forked since.
---@param output string
---@return string
function settings.output_path(output)
  local directory, name = output:match "^(.-)([^/]*)$"
  return directory .. name:gsub("%%p", core.process_id())
end

---Raises if an option or the metric is not one of the mode's.
---@param chosen profkit.RecordOptions
function settings.check_mode(chosen)
  local mode, defaults = chosen.mode, DEFAULTS[chosen.mode]
  for _, name in ipairs { "clock", "rate", "interval", "exact", "nest_coroutines", "native" } do
    if chosen[name] and defaults[name] == nil then
      util.raise("record: %s does not apply to the mode %s", name, mode)
    end
  end
  local time = (chosen.clock or defaults.clock) == "cpu" and "cpu" or "time"
  local metrics = {
    trace = { time },
    sample = { time, "samples" },
    alloc = { "bytes", "objects", "live_bytes", "live_objects", "live" },
    heap = { "bytes", "objects", "retained_bytes", "retained_objects" },
  }
  if chosen.metric and not util.set(metrics[mode])[chosen.metric] then
    local advice = mode ~= "heap"
        and util.set(metrics.alloc)[chosen.metric]
        and "the mode alloc has"
      or "it has: " .. table.concat(metrics[mode], ", ")
    util.raise("record: the mode %s has no metric %s; %s", mode, text.quote(chosen.metric), advice)
  end
end

---Options with their defaults. Whatever could be wrong with them raises now, not after a long run.
---@param given profkit.RecordOptions?
---@return profkit.RecordOptions
function settings.resolve(given)
  local chosen = options.resolve("record", settings.declared, given)
  if chosen.mode == "heap" then -- program.lua has dealt with it, where it applies
    util.raise "record: the mode heap is for a whole program in this Lua; inside one, call pk.heap()"
  end
  settings.check_mode(chosen)
  for _, name in ipairs { "rate", "interval", "duration" } do
    if chosen[name] == 0 then
      util.raise("record: %s must be more than 0", name)
    end
  end
  if (chosen.rate or 0) > MAX_RATE then
    util.raise("record: rate must be at most %d", MAX_RATE)
  elseif chosen.output ~= nil and type(chosen.output) ~= "string" then
    util.raise "record: output must be a file's name"
  elseif chosen.output then
    local name, problem = reporting.name_for(chosen.output)
    chosen.report = chosen.report or name or error(problem, 0)
    chosen.output = absolute(chosen.output)
  end
  if chosen.report then
    reporting.prepare(chosen.report)
  end
  return util.merged(DEFAULTS[chosen.mode], chosen)
end

return settings
